# Our strategy: prompts that follow each tree's foliage, with its neighbours' as negatives.
