// SPDX-License-Identifier: GPL-3.0-or-later

// Highway includes this file once for each instruction set.
#if defined(CLUTTER_SIMD_PACKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CLUTTER_SIMD_PACKS_INL_H
#undef CLUTTER_SIMD_PACKS_INL_H
#else
#define CLUTTER_SIMD_PACKS_INL_H
#endif

#include "simd/planar_matrix.h"

#include <hwy/highway.h>

#include <type_traits>
#include <utility>

#define CLUTTER_UNROLL _Pragma("GCC unroll 16")

//! Highway dispatches to functions, not templates, so this picks name_64 or name_32.
#define CLUTTER_DISPATCH(Real, name)                                                     \
    [](auto&&... arguments) {                                                            \
        if constexpr (std::is_same_v<Real, float>)                                       \
            return HWY_DYNAMIC_DISPATCH(name##_32)(arguments...);                        \
        else                                                                             \
            return HWY_DYNAMIC_DISPATCH(name##_64)(arguments...);                        \
    }

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using tag = hn::CappedTag<Real, basic_planar<Real>::lanes>;
template <class Real>
using vec = hn::Vec<tag<Real>>;
template <class Real>
constexpr index lanes = hn::MaxLanes(tag<Real>());

template <class Real>
HWY_INLINE vec<Real> all(Real value)
{
    return hn::Set(tag<Real>(), value);
}

template <class Real>
HWY_INLINE vec<Real> load(const Real* values)
{
    return hn::Load(tag<Real>(), values);
}

template <class Real>
HWY_INLINE void store(vec<Real> result, Real* values)
{
    hn::Store(result, tag<Real>(), values);
}

//! The lanes that hold one of the `rest` values that are left.
template <class Real>
HWY_INLINE auto within(index rest)
{
    return hn::FirstN(tag<Real>(), std::min(rest, lanes<Real>));
}

template <class Vector>
HWY_INLINE double total(Vector values)
{
    return hn::GetLane(hn::SumOfLanes(hn::DFromV<Vector>(), values));
}

template <class Vector>
HWY_INLINE double largest(Vector values)
{
    return hn::GetLane(hn::MaxOfLanes(hn::DFromV<Vector>(), values));
}

//! Deals the lanes of `first` and then `second` out in turn. Each has two or more.
template <class Vector>
HWY_INLINE void unzip([[maybe_unused]] Vector first,
                      [[maybe_unused]] Vector second,
                      [[maybe_unused]] Vector& even,
                      [[maybe_unused]] Vector& odd)
{
#if HWY_TARGET != HWY_SCALAR
    even = hn::ConcatEven(hn::DFromV<Vector>(), second, first);
    odd = hn::ConcatOdd(hn::DFromV<Vector>(), second, first);
#endif
}

//! As many vectors as each has lanes.
template <class Real>
struct square {
    static constexpr index width = lanes<Real>;
    vec<Real> lines[width];

    template <class Line>
    HWY_INLINE explicit square(const Line& line)
    {
        CLUTTER_UNROLL
        for (index i = 0; i < width; ++i)
            lines[i] = line(i);
    }

    HWY_INLINE void transpose()
    {
        CLUTTER_UNROLL
        for (index round = 1; round < width; round *= 2) {
            const square before([&](index i) HWY_ATTR { return lines[i]; });
            CLUTTER_UNROLL
            for (index i = 0; i < width / 2; ++i)
                unzip(before.lines[2 * i], before.lines[2 * i + 1], lines[i],
                      lines[i + width / 2]);
        }
    }
};

//! Stores each vector's total, in far fewer steps than total() on each. It overwrites the
//! vectors, and fills whole ones in `totals`.
template <class Real, index Count, index Lanes = lanes<Real>>
HWY_INLINE void store_totals(vec<Real>* vectors, Real* totals)
{
    if constexpr (Lanes == 1) {
        CLUTTER_UNROLL
        for (index i = 0; i < Count; ++i)
            store(vectors[i], totals + i * lanes<Real>);
    } else {
        CLUTTER_UNROLL
        for (index i = 0; i < Count; i += 2) {
            auto even = vectors[i];
            auto odd = vectors[std::min(i + 1, Count - 1)];
            unzip(even, odd, even, odd);
            vectors[i / 2] = hn::Add(even, odd);
        }
        store_totals<Real, (Count + 1) / 2, Lanes / 2>(vectors, totals);
    }
}

//! One vector of real or complex numbers. The compiler drops `im` when it is unused.
template <class Real, bool Complex>
struct pack {
    vec<Real> re;
    vec<Real> im;

    // Implicit constructors would not be compiled for the instruction set.
    HWY_INLINE pack() : re(all<Real>(0)), im(all<Real>(0)) {}
    HWY_INLINE pack(vec<Real> real, vec<Real> imaginary) : re(real), im(imaginary) {}

    //! this += Sign a b, with a conjugated on request.
    template <int Sign, bool Conjugate>
    HWY_INLINE void add_product(const pack& a, const pack& b)
    {
        const auto add = [](bool positive, auto x, auto y, auto sum) HWY_ATTR {
            return positive ? hn::MulAdd(x, y, sum) : hn::NegMulAdd(x, y, sum);
        };
        re = add(Sign > 0, a.re, b.re, re);
        if constexpr (Complex) {
            im = add(Sign > 0, a.re, b.im, im);
            re = add((Sign > 0) == Conjugate, a.im, b.im, re);
            im = add((Sign > 0) != Conjugate, a.im, b.re, im);
        }
    }

    //! sum + Re(conj(this) other)
    HWY_INLINE vec<Real> add_dot(const pack& other, vec<Real> sum) const
    {
        sum = hn::MulAdd(re, other.re, sum);
        return Complex ? hn::MulAdd(im, other.im, sum) : sum;
    }

    HWY_INLINE pack scaled(vec<Real> factor) const
    {
        return { hn::Mul(re, factor), hn::Mul(im, factor) };
    }

    HWY_INLINE void add_scaled(const pack& other, vec<Real> factor)
    {
        re = hn::MulAdd(other.re, factor, re);
        im = hn::MulAdd(other.im, factor, im);
    }

    HWY_INLINE pack times(const pack& other) const
    {
        return { hn::NegMulAdd(im, other.im, hn::Mul(re, other.re)),
                 hn::MulAdd(im, other.re, hn::Mul(re, other.im)) };
    }
};

//! Addresses a matrix through free strides, so that it can be transposed or reversed.
template <bool Complex, class Value>
struct view {
    using real = std::remove_const_t<Value>;
    using values = pack<real, Complex>;
    static constexpr bool is_complex = Complex;

    Value* first;
    index plane;
    index row_step;
    index col_step;

    HWY_INLINE Value* at(index row, index col) const
    {
        return first + row * row_step + col * col_step;
    }

    HWY_INLINE values broadcast(index row, index col) const
    {
        const real* value = at(row, col);
        return { all(*value), all(Complex ? value[plane] : 0) };
    }

    HWY_INLINE values load(index row, index col) const
    {
        const real* line = first + row * row_step + col;
        return { HWY_NAMESPACE::load(line),
                 Complex ? HWY_NAMESPACE::load(line + plane) : all<real>(0) };
    }

    HWY_INLINE void store(index row, index col, const values& result) const
    {
        real* line = first + row * row_step + col;
        HWY_NAMESPACE::store(result.re, line);
        if constexpr (Complex)
            HWY_NAMESPACE::store(result.im, line + plane);
    }

    view transposed() const { return { first, plane, col_step, row_step }; }
    view rows_reversed(index rows) const
    {
        return { at(rows - 1, 0), plane, -row_step, col_step };
    }
};

template <bool Complex, class Matrix>
HWY_INLINE auto view_of(Matrix& matrix)
{
    using value = std::remove_pointer_t<decltype(matrix.re())>;
    return view<Complex, value>{ matrix.re(), matrix.rows() * matrix.stride(),
                                 matrix.stride(), 1 };
}

//! Calls body(first row, height) on bands of `Tallest` rows, and then on lower ones.
template <int Tallest, class Body>
HWY_INLINE void for_each_band(index first, index end, const Body& body)
{
    for (; first + Tallest <= end; first += Tallest)
        body(first, std::integral_constant<int, Tallest>());
    if constexpr (Tallest > 1)
        for_each_band<Tallest / 2>(first, end, body);
}

} // namespace gr::clutter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
