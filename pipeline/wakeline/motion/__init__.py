"""The one estimator of motion: a Kalman filter for driving and its smoother for learning. See docs/motion.md."""
