"""Convolutions as callers state them: the forms of the operands, their checks and their casts."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypedDict, cast

from numpy.typing import DTypeLike

from sparsewire import _catalog, _conv_splitting, _dtypes, _images
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._conv_call import ConvCall, Kind
from sparsewire._conv_geometry import Geometry, GeometryOptions, Shape, x_shape_of
from sparsewire._dense import Dense, numbers_from
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._epilogue import PER_COLUMN, Epilogue, EpilogueOptions, Order, UngatedOptions
from sparsewire._error import invalid
from sparsewire._matrix import BaseMatrix, dense_operand_of, named_of
from sparsewire._multiplication import DeliveryOptions
from sparsewire._packing import pack_matrix_or_filter
from sparsewire._records import CallInfo
from sparsewire._steps import Steps

# Stored images, or an array with four axes.
_Images: TypeAlias = Named | Numbers


class _DtypeOption(TypedDict, total=False):
    dtype: DTypeLike | None


class FpropOptions(GeometryOptions, UngatedOptions, DeliveryOptions):
    """The keywords of conv2d."""


class WgradOptions(GeometryOptions, _DtypeOption, DeliveryOptions):
    """The keywords of conv2d_wgrad."""


class DgradOptions(WgradOptions, total=False):
    """The keywords of conv2d_dgrad."""

    order: Order


@dataclass(frozen=True)
class Convolution:
    """All of a call but its filter, on whose version the shapes and the casts depend."""

    kind: Kind
    images: dict[str, _Images]
    x_shape: Shape
    geometry: Geometry
    epilogue: EpilogueOptions
    dense_gradient: bool

    @classmethod
    def of(
        cls,
        kind: Kind,
        sources: dict[str, Any],
        x_shape: Any,
        dense_gradient: bool,
        options: dict[str, Any],
    ) -> "Convolution":
        images = {key: _images_of(key, source) for key, source in sources.items()}
        geometry = {key: options[key] for key in options.keys() & GeometryOptions.__annotations__}
        epilogue = {key: options[key] for key in options.keys() - geometry}
        return cls(
            kind,
            images,
            _x_shape(images.get("x"), x_shape),
            Geometry.of(**geometry),
            cast(EpilogueOptions, epilogue),
            dense_gradient,
        )

    def by(self, filter: Named | Array) -> ConvCall:
        geometry = _with_size_of(filter, self.geometry)
        shapes = geometry.shapes(self.x_shape, filter.shape)
        epilogue = Epilogue.of(self.epilogue, lambda key, each: _operand_of(key, each, shapes.y))
        dtype = self._dtype_of_images(filter.dtype)
        epilogue = epilogue.for_x(dtype)
        # c has the form of y, and so that of x.
        stored = [each for each in (self.images.get("x"), epilogue.c) if isinstance(each, Named)]
        batched = not stored or stored[0].batch is not None
        if isinstance(epilogue.c, Dense):
            epilogue = epilogue.with_operands(c=_images.as_matrix(epilogue.c.numbers, batched))
        images: dict[str, Named | Dense] = {}
        for key, each in self.images.items():
            if isinstance(each, Named):
                images[key] = each
            else:
                _images.check_shape(key, each.shape, shapes.x if key == "x" else shapes.y)
                images[key] = _images.as_matrix(_dtypes.cast(key, each, dtype), batched)
        return ConvCall(self.kind, filter, images, shapes, geometry, epilogue, self.dense_gradient)

    def _dtype_of_images(self, filter: Dtype) -> Dtype:
        """x and dy share one: that of either if it is stored, and else the wider."""
        for each in self.images.values():
            if isinstance(each, Named):
                return each.dtype
        dtypes = (_dtypes.for_x(each.dtype, filter) for each in self.images.values())
        return max(dtypes, key=lambda dtype: dtype.itemsize)


def convolve(
    convolution: Convolution, filter: Named | Array, destination: Destination | None, room: int
) -> Steps[tuple[Any, CallInfo]]:
    call = convolution.by(filter)
    if destination:
        return (yield from _conv_splitting.store(call, destination, room))
    if isinstance(filter, Named) and not filter.pinned and not _conv_splitting.fits(call, room):
        call = convolution.by((yield from _catalog.resolve(filter.name)))
    return (yield from _conv_splitting.fetch(call, room))


def filter_of(source: Any) -> Steps[Named | Array]:
    if isinstance(source, str):
        return (yield from _catalog.resolve(source))
    if isinstance(source, BaseMatrix):
        return named_of("filter", source)
    if getattr(source, "ndim", 2) not in (2, 4):
        raise invalid(
            "INVALID_SHAPE",
            f"the filter has shape {tuple(source.shape)}, but must be [K, R, S, C/G] or its matrix",
        )
    return pack_matrix_or_filter("filter", source)


def _images_of(field: str, source: Any) -> _Images:
    if not isinstance(source, BaseMatrix):
        return _images.of(field, source)
    named = named_of(field, source)
    if named.filter_size not in (None, (1, 1)):
        raise invalid(
            "SHAPE_MISMATCH",
            f"{field} is {named.name!r}, which was put with 4 axes, and so as a filter. "
            "Put images with a row for each pixel: reshape(-1, channels)",
        )
    return named


def _x_shape(x: _Images | None, stated: Any) -> Shape:
    if stated is None and isinstance(x, Named):
        raise invalid("INVALID_FIELD", f"x is the stored matrix {x.name!r}, so x_shape is needed")
    return x_shape_of(x.shape if stated is None and x is not None else stated)


def _with_size_of(filter: Named | Array, geometry: Geometry) -> Geometry:
    known, stated = filter.filter_size, geometry.filter_size
    if known and stated and known != stated:
        raise invalid(
            "SHAPE_MISMATCH",
            f"filter_size is {stated}, but the filter came as [K, R, S, C/G] with R, S = {known}",
        )
    return replace(geometry, filter_size=known or stated)


def _operand_of(key: str, source: Any, y: Shape) -> Named | Dense:
    """Of the epilogue. The checks are of those that the server may not see whole."""
    if key == "c":
        c = _images_of(key, source)
        if isinstance(c, Named):
            return c
        _images.check_shape(key, c.shape, y)
        return Dense(c)
    if key not in PER_COLUMN or isinstance(source, BaseMatrix):
        return dense_operand_of(key, source)
    vector, pixels = numbers_from(key, source), math.prod(y[:3])
    if vector.shape not in (y[:3], (pixels,), (pixels, 1), (1, pixels)):
        raise invalid(
            "SHAPE_MISMATCH",
            f"{key} has shape {vector.shape}, but needs an element for each pixel of y: "
            f"{y[:3]} or ({pixels},)",
        )
    return Dense(vector.reshape(pixels))
