"""What can hold of one photo, each with a quick bound over all photos and an exact probability."""
