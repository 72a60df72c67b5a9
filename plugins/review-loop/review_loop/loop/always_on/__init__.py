"""Under `review-loop on`, every prompt gets a loop. `automatic.begin` is the way in."""
