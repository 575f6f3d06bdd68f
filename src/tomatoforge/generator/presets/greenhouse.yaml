# Wide variety of cultivars, houses, light and views, for models that must work anywhere.
