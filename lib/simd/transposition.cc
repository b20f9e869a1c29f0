// SPDX-License-Identifier: GPL-3.0-or-later

#include "simd/transposition.h"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/transposition.cc"
#include <hwy/foreach_target.h>

#include "simd/packs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {
namespace {

constexpr tag<double> d;
constexpr index width = lanes<double>;

using square = HWY_NAMESPACE::square<double>;

template <bool Complex>
HWY_FLATTEN void load_from(const double* columns, index stride, planar_matrix& target)
{
    constexpr index reals = Complex ? 2 : 1;
    const auto out = view_of<Complex>(target);
    const auto line_of = [&](index real) {
        return out.at(real / reals, 0) + real % reals * out.plane;
    };
    const index length = reals * target.rows();
    const index cols = target.cols();
    index col = 0;
    for (; length >= width && col + width <= cols; col += width) {
        for (index next = 0; next < length; next += width) {
            // The last square overlaps the one before, so that it stays in its columns.
            const index first = std::min(next, length - width);
            square part([&](index i) HWY_ATTR {
                return hn::LoadU(d, columns + (col + i) * stride + first);
            });
            part.transpose();
            CLUTTER_UNROLL
            for (index i = 0; i < width; ++i)
                store(part.lines[i], line_of(first + i) + col);
        }
    }
    for (index real = 0; real < length; ++real) {
        double* const line = line_of(real);
        for (index rest = col; rest < cols; ++rest)
            line[rest] = columns[rest * stride + real];
    }
}

//! Part of a plane's whole matrix, by columns. `mirror` is -1 for the imaginary plane.
HWY_INLINE square
whole_part(const double* plane, index stride, index row, index col, double mirror)
{
    const auto stored_at = [&](index first_row, index first_col) HWY_ATTR {
        return square([&](index i) HWY_ATTR {
            return hn::LoadU(d, plane + (first_row + i) * stride + first_col);
        });
    };
    const auto mirrored = [&]() HWY_ATTR {
        const square part = stored_at(col, row);
        return square([&](index i)
                          HWY_ATTR { return hn::Mul(part.lines[i], all(mirror)); });
    };
    if (row >= col + width)
        return mirrored();
    square above = stored_at(row, col);
    above.transpose();
    if (row + width <= col)
        return above;
    const square below = mirrored();
    const auto rows = hn::Iota(d, double(row));
    return square([&](index i) HWY_ATTR {
        const auto diagonal = all(double(col + i));
        const auto value =
            hn::IfThenElse(hn::Lt(rows, diagonal), above.lines[i], below.lines[i]);
        return mirror < 0 ? hn::IfThenZeroElse(hn::Eq(rows, diagonal), value) : value;
    });
}

template <bool Complex>
HWY_FLATTEN void
store_to(const planar_matrix& upper, double factor, double* columns, index stride)
{
    constexpr index reals = Complex ? 2 : 1;
    const index dim = upper.rows();
    if (dim < width) {
        for (index col = 0; col < dim; ++col) {
            for (index row = 0; row < dim; ++row) {
                const auto [i, j] = std::minmax(row, col);
                double* const value = columns + col * stride + reals * row;
                value[0] = factor * upper.re(i)[j];
                if constexpr (Complex)
                    value[1] =
                        i == j ? 0 : (row < col ? factor : -factor) * upper.im(i)[j];
            }
        }
        return;
    }
    for (index next_col = 0; next_col < dim; next_col += width) {
        const index col = std::min(next_col, dim - width);
        for (index next_row = 0; next_row < dim; next_row += width) {
            const index row = std::min(next_row, dim - width);
            double* const first = columns + col * stride + reals * row;
            const square re = whole_part(upper.re(), upper.stride(), row, col, 1);
            const square im =
                Complex ? whole_part(upper.im(), upper.stride(), row, col, -1) : re;
            CLUTTER_UNROLL
            for (index i = 0; i < width; ++i) {
                const auto value =
                    pack<double, Complex>(re.lines[i], im.lines[i]).scaled(all(factor));
                if constexpr (Complex)
                    hn::StoreInterleaved2(value.re, value.im, d, first + i * stride);
                else
                    hn::StoreU(value.re, d, first + i * stride);
            }
        }
    }
}

template <class From, class To>
void convert(const basic_planar<From>& source, basic_planar<To>& target)
{
    const hn::Rebind<float, tag<double>> floats;
    const index cols = source.cols();
    const auto in = view_of<false>(source);
    const auto out = view_of<false>(target);
    for (index line = source.rows() * (source.is_complex() ? 2 : 1); line-- > 0;) {
        for (index col = 0; col < cols; col += width) {
            if constexpr (std::is_same_v<To, float>)
                hn::Store(hn::DemoteTo(floats, load(in.at(line, col))), floats,
                          out.at(line, col));
            else
                store(hn::PromoteTo(d, hn::Load(floats, in.at(line, col))),
                      out.at(line, col));
        }
    }
}

} // namespace

constexpr auto& load_real = load_from<false>;
constexpr auto& load_complex = load_from<true>;
constexpr auto& store_real = store_to<false>;
constexpr auto& store_complex = store_to<true>;

constexpr auto& narrow_kernel = convert<double, float>;
constexpr auto& widen_kernel = convert<float, double>;

} // namespace gr::clutter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::clutter::simd {

HWY_EXPORT(load_real);
HWY_EXPORT(load_complex);
HWY_EXPORT(store_real);
HWY_EXPORT(store_complex);
HWY_EXPORT(narrow_kernel);
HWY_EXPORT(widen_kernel);

template <class T>
void load_columns(const T* columns, index stride, planar_matrix& target)
{
    constexpr bool is_real = std::is_same_v<T, double>;
    const auto kernel =
        is_real ? HWY_DYNAMIC_DISPATCH(load_real) : HWY_DYNAMIC_DISPATCH(load_complex);
    kernel(reinterpret_cast<const double*>(columns), (is_real ? 1 : 2) * stride, target);
}

template <class T>
void store_hermitian_columns(const planar_matrix& upper,
                             double factor,
                             T* columns,
                             index stride)
{
    constexpr bool is_real = std::is_same_v<T, double>;
    const auto kernel =
        is_real ? HWY_DYNAMIC_DISPATCH(store_real) : HWY_DYNAMIC_DISPATCH(store_complex);
    kernel(upper, factor, reinterpret_cast<double*>(columns), (is_real ? 1 : 2) * stride);
}

void narrow(const planar_matrix& source, planar_floats& target)
{
    target.resize(source.rows(), source.cols(), source.is_complex());
    HWY_DYNAMIC_DISPATCH(narrow_kernel)(source, target);
}

void widen(const planar_floats& source, planar_matrix& target)
{
    target.resize(source.rows(), source.cols(), source.is_complex());
    HWY_DYNAMIC_DISPATCH(widen_kernel)(source, target);
}

template void load_columns(const double*, index, planar_matrix&);
template void load_columns(const std::complex<double>*, index, planar_matrix&);
template void store_hermitian_columns(const planar_matrix&, double, double*, index);
template void
store_hermitian_columns(const planar_matrix&, double, std::complex<double>*, index);

} // namespace gr::clutter::simd
#endif
