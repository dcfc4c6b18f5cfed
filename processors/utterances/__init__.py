"""From words to utterances: ordering, segmentation, disfluency tags and question types."""
