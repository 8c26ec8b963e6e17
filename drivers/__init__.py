"""Device drivers: the servo bus, the IMUs, the camera and the lamp."""
