"""The cockpit page, the WebSocket and the camera stream, on one port."""
