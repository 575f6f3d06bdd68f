"""An orchard: trellised rows of trees between grass alleys."""
