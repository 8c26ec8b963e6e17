"""The cockpit page, the WebSocket, the camera stream and the downloads, on one port."""
