import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask

from tests.datasets.frames import box_of
from tomatoforge.datasets import decode_rle, instance_boxes, instance_rles
from tomatoforge.datasets.exports.outlines import outline

MAPS = arrays(
    np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.sampled_from([0, 1, 9, 65535])
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(MAPS)
def test_one_pass_encoding_equals_pycocotools(instances):
    rles, boxes = instance_rles(instances), instance_boxes(instances)
    assert set(rles) == set(instances.ravel()) - {0}
    for value, rle in rles.items():
        mask = instances == value
        assert rle["counts"].encode() == coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"]
        assert np.array_equal(decode_rle(rle), mask)
        assert boxes[value] == box_of(mask)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(MAPS)
def test_any_mask_comes_back_from_its_single_outline(instances):
    mask = instances > 1
    if mask.any():
        polygon = outline(mask)
        sampled = decode_rle(coco_mask.frPyObjects([polygon.ravel().tolist()], *mask.shape)[0])
        assert np.array_equal(sampled, mask)
        drawn = cv2.fillPoly(np.zeros(mask.shape, np.uint8), [polygon.astype(np.int32)], 1)
        assert drawn[mask].all()
