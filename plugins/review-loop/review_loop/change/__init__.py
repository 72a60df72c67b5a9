"""The change under review: the files that differ, and what a reviewer is shown of them."""
