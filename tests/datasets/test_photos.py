import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.datasets.labelled import picture, save_image, save_text
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import find_photos, read_label_image, read_photo

# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".tiff"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_is_read_upright(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"quality": 100, "subsampling": 0} if suffix == ".JPG" else {}
    path = save_image(tmp_path / f"a{suffix}", STORED[orientation](picture()), exif=exif, **options)
    np.testing.assert_allclose(read_photo(path).astype(int), picture(), atol=4)


@pytest.mark.parametrize("suffix", [".png", ".TIF"])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_grey_alpha_and_16_bit_photos_become_8_bit_rgb(tmp_path, suffix, bits, channels):
    expected = picture()[..., [0, 0, 0]] if channels == 1 else picture()
    stored = np.dstack([expected[..., ::-1], np.full((30, 40), 255, np.uint8)])[..., :channels]
    stored = stored * np.uint16(257) if bits == 16 else stored
    (path := tmp_path / f"é{suffix}").write_bytes(cv2.imencode(suffix, stored)[1])
    np.testing.assert_array_equal(read_photo(path), expected, strict=True)


@pytest.mark.parametrize("kept", [0, 10, 700])
def test_a_truncated_photo_is_an_error_that_names_it(tmp_path, kept):
    path = save_image(tmp_path / "cut.jpg")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(TomatoforgeError, match=r"cut\.jpg"):
        read_photo(path)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32, np.uint32, np.int64])
def test_label_tiffs_keep_their_values(tmp_path, dtype):
    values = np.array([[0, 1], [200, min(np.iinfo(dtype).max, 70000)]], dtype)
    (path := tmp_path / "labels.tif").write_bytes(cv2.imencode(".tif", values)[1])
    np.testing.assert_array_equal(read_label_image(path), values)


def test_photos_are_found_in_subfolders_without_debris(tmp_path):
    expected = [save_image(tmp_path / name) for name in ("a/z.JPG", "b.tiff", "c/d/e.png")]
    for name in ("._b.jpg", ".cache/x.jpg", "__MACOSX/b.jpg", "notes.txt"):
        save_text(tmp_path / name, "")
    assert find_photos(tmp_path) == expected
    assert find_photos(expected[0]) == expected[:1]
    with pytest.raises(TomatoforgeError, match="does not exist"):
        find_photos(tmp_path / "gone")


def test_an_iphones_heic_photo_is_found_and_turned_upright(tmp_path):
    import pillow_heif

    stored, exif = np.zeros((32, 64, 3), np.uint8), Image.Exif()
    stored[:, :32, 0], exif[0x0112] = 255, 6
    pillow_heif.from_pillow(Image.fromarray(stored)).save(tmp_path / "IMG_1.HEIC", exif=exif.tobytes())
    (path,) = find_photos(tmp_path)
    photo = read_photo(path)
    assert photo.shape == (64, 32, 3) and photo[8, 16, 0] > 240 and photo[56, 16, 0] < 15


def test_a_heic_photo_is_never_passed_over_in_silence(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    (tmp_path / "a.heic").touch()
    with pytest.raises(TomatoforgeError, match=r"a\.heic .*\[heic\]"):
        read_photo(*find_photos(tmp_path))
