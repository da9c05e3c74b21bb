"""The parts of the passes that turn resources into memory."""
