"""Gymnasium's classic control tasks in `keras.ops`. Each is listed in `catalogue`."""
