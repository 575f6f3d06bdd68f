"""Fine-tuning and weight blending."""
