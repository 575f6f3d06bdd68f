# A tall-spindle apple tree, as varied as those of a variety trial. Its days count from bud break.
crop: apple
