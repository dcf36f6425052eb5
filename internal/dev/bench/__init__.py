"""`make bench`: kerneltap and a baseline, measured side by side in one run."""
