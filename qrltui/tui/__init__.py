"""The workbench. It reads run folders and starts workers; it never loads a numerical framework."""
