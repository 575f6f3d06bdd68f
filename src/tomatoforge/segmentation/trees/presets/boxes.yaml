# Boxes from Grounding DINO as SAM's prompts.
strategy: boxes
