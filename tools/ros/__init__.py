"""ROS 2: the live node and the bag, which share one conversion. Only `node` needs rclpy, and `bag` rosbags."""
