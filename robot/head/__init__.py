"""The processes that run the camera and the lamp, apart from the loop."""
