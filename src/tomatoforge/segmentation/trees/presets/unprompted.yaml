# SAM without a prompt, which gives one mask for the photo.
strategy: unprompted
