"""Topic segmentation, keywords and titles."""
