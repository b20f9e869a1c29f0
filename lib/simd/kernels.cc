// SPDX-License-Identifier: GPL-3.0-or-later

#include "simd/kernels.h"

#include <cmath>
#include <type_traits>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#define CLUTTER_UNROLL _Pragma("GCC unroll 8")

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using tag = hn::CappedTag<double, max_lanes>;
using vec = hn::Vec<tag>;
constexpr tag d;
constexpr index lanes = hn::MaxLanes(d);

//! One vector of real or complex numbers. The compiler drops `im` when it is unused.
template <bool Complex>
struct pack {
    vec re;
    vec im;

    // Implicit constructors would not be compiled for the instruction set.
    HWY_INLINE pack() : re(hn::Zero(d)), im(hn::Zero(d)) {}
    HWY_INLINE pack(vec real, vec imaginary) : re(real), im(imaginary) {}

    //! this += Sign a b, with a conjugated on request.
    template <int Sign, bool Conjugate>
    HWY_INLINE void add_product(const pack& a, const pack& b)
    {
        const auto add = [](bool positive, vec x, vec y, vec sum) HWY_ATTR {
            return positive ? hn::MulAdd(x, y, sum) : hn::NegMulAdd(x, y, sum);
        };
        re = add(Sign > 0, a.re, b.re, re);
        if constexpr (Complex) {
            im = add(Sign > 0, a.re, b.im, im);
            re = add((Sign > 0) == Conjugate, a.im, b.im, re);
            im = add((Sign > 0) != Conjugate, a.im, b.re, im);
        }
    }

    HWY_INLINE pack scaled(vec factor) const
    {
        return { hn::Mul(re, factor), hn::Mul(im, factor) };
    }
};

//! Addresses a matrix through free strides, so that it can be transposed or reversed.
template <bool Complex, class Value>
struct view {
    Value* first;
    index plane;
    index row_step;
    index col_step;

    HWY_INLINE Value* at(index row, index col) const
    {
        return first + row * row_step + col * col_step;
    }
    HWY_INLINE pack<Complex> broadcast(index row, index col) const
    {
        const Value* value = at(row, col);
        return { hn::Set(d, *value), Complex ? hn::Set(d, value[plane]) : hn::Zero(d) };
    }
    HWY_INLINE pack<Complex> load(index row, index col) const
    {
        const Value* values = first + row * row_step + col;
        return { hn::Load(d, values),
                 Complex ? hn::Load(d, values + plane) : hn::Zero(d) };
    }
    HWY_INLINE void store(index row, index col, const pack<Complex>& result) const
    {
        Value* values = first + row * row_step + col;
        hn::Store(result.re, d, values);
        if constexpr (Complex)
            hn::Store(result.im, d, values + plane);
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

//! Calls body(first row, height) on bands as tall as the registers allow.
template <bool Complex, class Body>
HWY_INLINE void for_each_band(index rows, const Body& body)
{
    index row = 0;
    if constexpr (!Complex) {
        for (; row + 8 <= rows; row += 8)
            body(row, std::integral_constant<int, 8>());
    }
    for (; row + 4 <= rows; row += 4)
        body(row, std::integral_constant<int, 4>());
    for (; row + 2 <= rows; row += 2)
        body(row, std::integral_constant<int, 2>());
    if (row < rows)
        body(row, std::integral_constant<int, 1>());
}

//! The inner loop of every product and solve: tile += Sign a(row.., :depth) b(:depth,
//! col..)
template <int Sign, bool Conjugate, bool Complex, int Height, class A, class B>
HWY_INLINE void
accumulate(pack<Complex> (&tile)[Height], A a, index row, B b, index col, index depth)
{
    for (index k = 0; k < depth; ++k) {
        const auto right = b.load(k, col);
        CLUTTER_UNROLL
        for (int i = 0; i < Height; ++i)
            tile[i].template add_product<Sign, Conjugate>(a.broadcast(row + i, k), right);
    }
}

template <bool Complex, bool Adjoint>
void product_of(const planar_matrix& a,
                const planar_matrix& b,
                bool upper_only,
                planar_matrix& product)
{
    const auto left = Adjoint ? view_of<Complex>(a).transposed() : view_of<Complex>(a);
    const auto right = view_of<Complex>(b);
    const auto out = view_of<Complex>(product);
    const index depth = b.rows();
    for (index col = 0; col < b.cols(); col += lanes) {
        const index rows =
            std::min(product.rows(), upper_only ? col + lanes : product.rows());
        for_each_band<Complex>(rows, [&](index row, auto band) HWY_ATTR {
            constexpr int height = decltype(band)::value;
            pack<Complex> tile[height];
            accumulate<1, Adjoint>(tile, left, row, right, col, depth);
            CLUTTER_UNROLL
            for (int i = 0; i < height; ++i)
                out.store(row + i, col, tile[i]);
        });
    }
}

//! Forward substitution with u^H, or, on the reversed system, back substitution with u.
template <bool Complex, bool Adjoint>
void substitute(const planar_matrix& u, const planar_matrix& b, planar_matrix& x)
{
    const index rows = u.rows();
    const index cols = b.cols();
    auto lower = view_of<Complex>(u).transposed();
    auto in = view_of<Complex>(b);
    auto out = view_of<Complex>(x);
    if constexpr (!Adjoint) {
        lower = lower.rows_reversed(rows).transposed().rows_reversed(rows);
        in = in.rows_reversed(rows);
        out = out.rows_reversed(rows);
    }
    for_each_band<Complex>(rows, [&](index row, auto band) HWY_ATTR {
        constexpr int height = decltype(band)::value;
        double reciprocals[height];
        for (int i = 0; i < height; ++i)
            reciprocals[i] = 1 / *lower.at(row + i, row + i);
        for (index col = 0; col < cols; col += lanes) {
            pack<Complex> tile[height];
            CLUTTER_UNROLL
            for (int i = 0; i < height; ++i)
                tile[i] = in.load(row + i, col);
            accumulate<-1, Adjoint>(tile, lower, row, out, col, row);
            CLUTTER_UNROLL
            for (int i = 0; i < height; ++i) {
                CLUTTER_UNROLL
                for (int k = 0; k < i; ++k)
                    tile[i].template add_product<-1, Adjoint>(
                        lower.broadcast(row + i, row + k), tile[k]);
                tile[i] = tile[i].scaled(hn::Set(d, reciprocals[i]));
                out.store(row + i, col, tile[i]);
            }
        }
    });
}

template <bool Complex>
bool factorise(planar_matrix& a)
{
    const index dim = a.rows();
    const auto u = view_of<Complex>(a);
    bool definite = true;
    for_each_band<Complex>(dim, [&](index row, auto band) HWY_ATTR {
        constexpr int height = decltype(band)::value;
        const index first_col = row / lanes * lanes;
        for (index col = first_col; col < dim && row > 0; col += lanes) {
            pack<Complex> tile[height];
            CLUTTER_UNROLL
            for (int i = 0; i < height; ++i)
                tile[i] = u.load(row + i, col);
            accumulate<-1, true>(tile, u.transposed(), row, u, col, row);
            CLUTTER_UNROLL
            for (int i = 0; i < height; ++i)
                u.store(row + i, col, tile[i]);
        }
        for (index i = row; i < row + height && definite; ++i) {
            const double pivot = *u.at(i, i);
            definite = pivot > 0 && std::isfinite(pivot);
            const vec reciprocal = hn::Set(d, 1 / std::sqrt(std::abs(pivot)));
            const index diagonal_col = i / lanes * lanes;
            const auto below_diagonal = hn::FirstN(d, i - diagonal_col);
            u.store(i, diagonal_col,
                    u.load(i, diagonal_col)
                        .scaled(hn::IfThenZeroElse(below_diagonal, reciprocal)));
            for (index col = diagonal_col + lanes; col < dim; col += lanes)
                u.store(i, col, u.load(i, col).scaled(reciprocal));
            for (index next = i + 1; next < row + height; ++next) {
                const auto coupling = u.broadcast(i, next);
                for (index col = next / lanes * lanes; col < dim; col += lanes) {
                    auto rest = u.load(next, col);
                    rest.template add_product<-1, true>(coupling, u.load(i, col));
                    u.store(next, col, rest);
                }
            }
        }
    });
    return definite;
}

HWY_INLINE double total(vec values) { return hn::GetLane(hn::SumOfLanes(d, values)); }

//! Adds the weighted inner products of two bands of rows, over columns [begin, end).
template <bool Complex, int Height, int Width>
HWY_INLINE void add_scatter_tile(const planar_matrix& a,
                                 const double* weights,
                                 index row,
                                 index col,
                                 index begin,
                                 index end,
                                 planar_matrix& sum)
{
    const auto in = view_of<Complex>(a);
    // A tile that overhangs the edge repeats the last row and discards the result.
    const index last = a.rows() - 1;
    pack<Complex> tile[Height][Width];
    for (index k = begin; k < end; k += lanes) {
        const vec weight = hn::Load(d, weights + k);
        CLUTTER_UNROLL
        for (int j = 0; j < Width; ++j) {
            const auto right = in.load(std::min(col + j, last), k).scaled(weight);
            CLUTTER_UNROLL
            for (int i = 0; i < Height; ++i)
                tile[i][j].template add_product<1, true>(
                    right, in.load(std::min(row + i, last), k));
        }
    }
    CLUTTER_UNROLL
    for (int i = 0; i < Height; ++i) {
        CLUTTER_UNROLL
        for (int j = 0; j < Width; ++j) {
            if (col + j > last || row + i > col + j)
                continue;
            sum.re(row + i)[col + j] += total(tile[i][j].re);
            if (Complex && row + i != col + j)
                sum.im(row + i)[col + j] += total(tile[i][j].im);
        }
    }
}

template <bool Complex>
void scatter_of(const planar_matrix& a, const double* weights, planar_matrix& sum)
{
    constexpr int height = Complex ? 2 : 4;
    constexpr int width = 2;
    constexpr index cached_columns = 1024;
    for (index begin = 0; begin < a.cols(); begin += cached_columns) {
        const index end = std::min(begin + cached_columns, a.cols());
        for (index row = 0; row < a.rows(); row += height)
            for (index col = row; col < a.rows(); col += width)
                add_scatter_tile<Complex, height, width>(a, weights, row, col, begin, end,
                                                         sum);
    }
}

template <bool Complex>
HWY_INLINE vec add_real_product(const pack<Complex>& a, const pack<Complex>& b, vec sum)
{
    const vec product = hn::Mul(a.re, b.re);
    return hn::Add(sum, Complex ? hn::MulAdd(a.im, b.im, product) : product);
}

template <bool Complex>
void dots_of(const planar_matrix& a, const planar_matrix& b, double* dots)
{
    const auto left = view_of<Complex>(a);
    const auto right = view_of<Complex>(b);
    const index rows = a.rows();
    for (index col = 0; col < a.cols(); col += lanes) {
        vec sum = hn::Zero(d);
        for (index row = 0; row < rows; ++row)
            sum = add_real_product(left.load(row, col), right.load(row, col), sum);
        hn::Store(sum, d, dots + col);
    }
}

template <bool Complex>
void powers_of(const planar_matrix& a, const double* factors, planar_matrix& powers)
{
    const auto in = view_of<Complex>(a);
    const index cols = a.cols();
    for (index row = 0; row < a.rows(); ++row) {
        double* out = powers.re(row);
        for (index col = 0; col < cols; col += lanes) {
            const auto value = in.load(row, col);
            const vec power = add_real_product(value, value, hn::Zero(d));
            hn::Store(hn::Mul(power, hn::Load(d, factors + col)), d, out + col);
        }
    }
}

} // namespace

void product_kernel(const planar_matrix& a,
                    bool adjoint,
                    const planar_matrix& b,
                    bool upper_only,
                    planar_matrix& product)
{
    const auto kernel =
        b.is_complex() ? (adjoint ? product_of<true, true> : product_of<true, false>)
                       : (adjoint ? product_of<false, true> : product_of<false, false>);
    kernel(a, b, upper_only, product);
}

void solve_kernel(const planar_matrix& u,
                  bool adjoint,
                  const planar_matrix& b,
                  planar_matrix& x)
{
    const auto kernel =
        b.is_complex() ? (adjoint ? substitute<true, true> : substitute<true, false>)
                       : (adjoint ? substitute<false, true> : substitute<false, false>);
    kernel(u, b, x);
}

bool cholesky_kernel(planar_matrix& a)
{
    return a.is_complex() ? factorise<true>(a) : factorise<false>(a);
}

void scatter_kernel(const planar_matrix& a, const double* weights, planar_matrix& sum)
{
    (a.is_complex() ? scatter_of<true> : scatter_of<false>)(a, weights, sum);
}

void dots_kernel(const planar_matrix& a, const planar_matrix& b, double* dots)
{
    (a.is_complex() ? dots_of<true> : dots_of<false>)(a, b, dots);
}

void powers_kernel(const planar_matrix& a, const double* factors, planar_matrix& powers)
{
    (a.is_complex() ? powers_of<true> : powers_of<false>)(a, factors, powers);
}

const char* name_kernel() { return hwy::TargetName(HWY_TARGET); }

double logs_kernel(const double* values, index count)
{
    vec sum = hn::Zero(d);
    for (index i = 0; i < count; i += lanes) {
        const vec value = hn::IfThenElse(hn::FirstN(d, std::min(count - i, lanes)),
                                         hn::Load(d, values + i), hn::Set(d, 1.0));
        sum = hn::Add(sum, hn::Log(d, value));
    }
    return total(sum);
}

} // namespace gr::clutter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::clutter::simd {

HWY_EXPORT(product_kernel);
HWY_EXPORT(solve_kernel);
HWY_EXPORT(cholesky_kernel);
HWY_EXPORT(scatter_kernel);
HWY_EXPORT(dots_kernel);
HWY_EXPORT(powers_kernel);
HWY_EXPORT(logs_kernel);
HWY_EXPORT(name_kernel);

const char* instruction_set() { return HWY_DYNAMIC_DISPATCH(name_kernel)(); }

void multiply(const planar_matrix& a, const planar_matrix& b, planar_matrix& product)
{
    product.resize(a.rows(), b.cols(), b.is_complex());
    HWY_DYNAMIC_DISPATCH(product_kernel)(a, false, b, false, product);
}

void multiply_adjoint(const planar_matrix& a,
                      const planar_matrix& b,
                      planar_matrix& product)
{
    product.resize(a.cols(), b.cols(), b.is_complex());
    HWY_DYNAMIC_DISPATCH(product_kernel)(a, true, b, false, product);
}

void gram(const planar_matrix& a, planar_matrix& product)
{
    product.resize(a.cols(), a.cols(), a.is_complex());
    HWY_DYNAMIC_DISPATCH(product_kernel)(a, true, a, true, product);
}

void scatter(const planar_matrix& a, const planar_matrix& weights, planar_matrix& sum)
{
    sum.resize(a.rows(), a.rows(), a.is_complex());
    sum.set_zero();
    HWY_DYNAMIC_DISPATCH(scatter_kernel)(a, weights.re(), sum);
}

bool cholesky(planar_matrix& a) { return HWY_DYNAMIC_DISPATCH(cholesky_kernel)(a); }

void solve_adjoint(const planar_matrix& u, const planar_matrix& b, planar_matrix& x)
{
    x.resize(b.rows(), b.cols(), b.is_complex());
    HWY_DYNAMIC_DISPATCH(solve_kernel)(u, true, b, x);
}

void solve(const planar_matrix& u, const planar_matrix& b, planar_matrix& x)
{
    x.resize(b.rows(), b.cols(), b.is_complex());
    HWY_DYNAMIC_DISPATCH(solve_kernel)(u, false, b, x);
}

void column_dots(const planar_matrix& a, const planar_matrix& b, planar_matrix& dots)
{
    dots.resize(1, a.cols(), false);
    HWY_DYNAMIC_DISPATCH(dots_kernel)(a, b, dots.re());
}

void scaled_powers(const planar_matrix& a,
                   const planar_matrix& column_factors,
                   planar_matrix& powers)
{
    powers.resize(a.rows(), a.cols(), false);
    HWY_DYNAMIC_DISPATCH(powers_kernel)(a, column_factors.re(), powers);
}

double sum_of_logs(const planar_matrix& values)
{
    return HWY_DYNAMIC_DISPATCH(logs_kernel)(values.re(), values.cols());
}

} // namespace gr::clutter::simd
#endif
