"""What a pickled fit holds, and how any release's is opened."""
