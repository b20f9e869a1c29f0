// SPDX-License-Identifier: GPL-3.0-or-later

#include "simd/kernels.h"

#include <cmath>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/kernels.cc"
#include <hwy/foreach_target.h>

#include "simd/packs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {

namespace {

constexpr bool has_32_registers = sizeof(vec<double>) == 64 || HWY_ARCH_ARM_A64;

//! As tall as the registers allow.
template <bool Complex>
constexpr int band_height = Complex ? 4 : 8;

//! Calls body(first column, vectors) on strips as wide as the registers allow.
template <class Real, class Body>
HWY_INLINE void for_each_strip(index first, index end, const Body& body)
{
    constexpr index width = lanes<Real>;
    for_each_band<has_32_registers ? 2 : 1>(
        first / width, (end + width - 1) / width,
        [&](index vector, auto strip) HWY_ATTR { body(vector * width, strip); });
}

//! Rows and vectors of a matrix, held in registers.
template <class Real, bool Complex, int Height, int Width>
struct tile {
    pack<Real, Complex> at[Height][Width];

    HWY_INLINE tile() {}

    template <class View>
    HWY_INLINE tile(View source, index row, index col)
    {
        for_each([&](int i, int j) HWY_ATTR {
            at[i][j] = source.load(row + i, col + j * lanes<Real>);
        });
    }

    template <class View>
    HWY_INLINE void store(View target, index row, index col) const
    {
        for_each([&](int i, int j) HWY_ATTR {
            target.store(row + i, col + j * lanes<Real>, at[i][j]);
        });
    }

    //! The inner loop of every product and solve: += Sign a(row.., from:to) b(from:to,
    //! col..)
    template <int Sign, bool Conjugate, class A, class B>
    HWY_INLINE void accumulate(A a, index row, B b, index col, index from, index to)
    {
        for (index k = from; k < to; ++k) {
            const tile<Real, Complex, 1, Width> right(b, k, col);
            for_each([&](int i, int j) HWY_ATTR {
                at[i][j].template add_product<Sign, Conjugate>(a.broadcast(row + i, k),
                                                               right.at[0][j]);
            });
        }
    }

    template <class Body>
    static HWY_INLINE void for_each(const Body& body)
    {
        CLUTTER_UNROLL
        for (int i = 0; i < Height; ++i) {
            CLUTTER_UNROLL
            for (int j = 0; j < Width; ++j)
                body(i, j);
        }
    }
};

template <class Real, bool Complex, bool Adjoint>
HWY_FLATTEN void product_of(const basic_planar<Real>& a,
                            const basic_planar<Real>& b,
                            product_form form,
                            basic_planar<Real>& product)
{
    const auto left = Adjoint ? view_of<Complex>(a).transposed() : view_of<Complex>(a);
    const auto right = view_of<Complex>(b);
    const auto out = view_of<Complex>(product);
    const index depth = b.rows();
    const index all_rows = product.rows();
    for_each_strip<Real>(0, b.cols(), [&](index col, auto strip) HWY_ATTR {
        constexpr int width = decltype(strip)::value;
        const index rows = form == product_form::general
                               ? all_rows
                               : std::min(all_rows, col + width * lanes<Real>);
        const index from = form == product_form::of_lower_triangles ? col : 0;
        for_each_band<band_height<Complex>>(0, rows, [&](index row, auto band) HWY_ATTR {
            tile<Real, Complex, decltype(band)::value, width> sum;
            sum.template accumulate<1, Adjoint>(left, row, right, col, from, depth);
            sum.store(out, row, col);
        });
    });
}

/*!
 * Forward substitution with u^H, or, on the reversed system, back substitution with u.
 * Without `b`, x holds a lower triangle. `energies`, if given, gets each solution's
 * squared length.
 */
template <class Real, bool Complex, bool Adjoint>
HWY_FLATTEN void substitute(const basic_planar<Real>& u,
                            const basic_planar<Real>* b,
                            basic_planar<Real>& x,
                            Real* energies)
{
    const index rows = u.rows();
    auto lower = view_of<Complex>(u).transposed();
    auto in = view_of<Complex>(b != nullptr ? *b : std::as_const(x));
    auto out = view_of<Complex>(x);
    if constexpr (!Adjoint) {
        if (rows == 0 || x.cols() == 0) // An empty matrix has no last row to point at.
            return;
        lower = lower.rows_reversed(rows).transposed().rows_reversed(rows);
        in = in.rows_reversed(rows);
        out = out.rows_reversed(rows);
    }
    const bool is_triangular = b == nullptr;
    const index cols = x.cols();
    for_each_band<band_height<Complex>>(0, rows, [&](index row, auto band) HWY_ATTR {
        constexpr int height = decltype(band)::value;
        // A copy, whose addresses take no registers.
        Real diagonal[2][height][height];
        for (int i = 0; i < height; ++i) {
            for (int k = 0; k <= i; ++k) {
                diagonal[0][i][k] = *lower.at(row + i, row + k);
                diagonal[1][i][k] = Complex ? lower.at(row + i, row + k)[lower.plane] : 0;
            }
            diagonal[0][i][i] = 1 / diagonal[0][i][i];
        }
        for_each_strip<Real>(
            0, is_triangular ? row + height : cols, [&](index col, auto strip) HWY_ATTR {
                constexpr int width = decltype(strip)::value;
                tile<Real, Complex, height, width> rest(in, row, col);
                rest.template accumulate<-1, Adjoint>(lower, row, out, col,
                                                      is_triangular ? col : 0, row);
                rest.for_each([&](int i, int j) HWY_ATTR {
                    CLUTTER_UNROLL
                    for (int k = 0; k < i; ++k)
                        rest.at[i][j].template add_product<-1, Adjoint>(
                            { all(diagonal[0][i][k]), all(diagonal[1][i][k]) },
                            rest.at[k][j]);
                    rest.at[i][j] = rest.at[i][j].scaled(all(diagonal[0][i][i]));
                });
                rest.store(out, row, col);
                if (energies == nullptr)
                    return;
                CLUTTER_UNROLL
                for (int j = 0; j < width; ++j) {
                    Real* const line = energies + col + j * lanes<Real>;
                    auto energy = row > 0 ? load(line) : all<Real>(0);
                    CLUTTER_UNROLL
                    for (int i = 0; i < height; ++i)
                        energy = rest.at[i][j].add_dot(rest.at[i][j], energy);
                    store(energy, line);
                }
            });
    });
}

template <bool Complex>
HWY_FLATTEN bool factorise(planar_matrix& a)
{
    constexpr index width = lanes<double>;
    const index dim = a.rows();
    const auto u = view_of<Complex>(a);
    bool definite = true;
    for_each_band<band_height<Complex>>(0, dim, [&](index row, auto band) HWY_ATTR {
        constexpr int height = decltype(band)::value;
        for_each_strip<double>(
            row, row > 0 ? dim : 0, [&](index col, auto strip) HWY_ATTR {
                tile<double, Complex, height, decltype(strip)::value> rest(u, row, col);
                rest.template accumulate<-1, true>(u.transposed(), row, u, col, 0, row);
                rest.store(u, row, col);
            });
        for (index i = row; i < row + height && definite; ++i) {
            const double pivot = *u.at(i, i);
            definite = pivot > 0 && std::isfinite(pivot);
            // The next pivot waits for this division only, and not for the root.
            const double reciprocal = 1 / pivot;
            for (index next = i + 1; next < row + height; ++next) {
                const auto coupling = u.broadcast(i, next).scaled(all(reciprocal));
                for (index col = next / width * width; col < dim; col += width) {
                    auto rest = u.load(next, col);
                    rest.template add_product<-1, true>(coupling, u.load(i, col));
                    u.store(next, col, rest);
                }
            }
            const auto factor = all(std::sqrt(std::abs(reciprocal)));
            const index diagonal_col = i / width * width;
            const auto below_diagonal = within<double>(i - diagonal_col);
            u.store(i, diagonal_col,
                    u.load(i, diagonal_col)
                        .scaled(hn::IfThenZeroElse(below_diagonal, factor)));
            for (index col = diagonal_col + width; col < dim; col += width)
                u.store(i, col, u.load(i, col).scaled(factor));
        }
    });
    return definite;
}

//! Adds the weighted inner products of two bands of rows, over columns [begin, end).
template <int Height, int Width, bool OnDiagonal, class View, class Real>
HWY_INLINE void add_scatter_tile(View in,
                                 const Real* weights,
                                 index row,
                                 index col,
                                 index begin,
                                 index end,
                                 planar_matrix& sum)
{
    typename View::values sums[Height][Width];
    for (index k = begin; k < end; k += lanes<Real>) {
        const auto weight = load(weights + k);
        typename View::values left[Height];
        CLUTTER_UNROLL
        for (int i = 0; i < Height; ++i)
            left[i] = in.load(row + i, k);
        CLUTTER_UNROLL
        for (int j = 0; j < Width; ++j) {
            const auto right =
                (OnDiagonal ? left[j % Height] : in.load(col + j, k)).scaled(weight);
            CLUTTER_UNROLL
            for (int i = 0; i < Height; ++i) {
                if (!OnDiagonal || i < j)
                    sums[i][j].template add_product<1, true>(right, left[i]);
                else if (i == j)
                    sums[i][j].re = right.add_dot(left[i], sums[i][j].re);
            }
        }
    }
    const auto for_each_sum = [&](const auto& body) HWY_ATTR {
        int place = 0;
        CLUTTER_UNROLL
        for (int plane = 0; plane < (View::is_complex ? 2 : 1); ++plane) {
            CLUTTER_UNROLL
            for (int i = 0; i < Height; ++i) {
                CLUTTER_UNROLL
                for (int j = OnDiagonal ? i + plane : 0; j < Width; ++j)
                    body(place++, plane, i, j);
            }
        }
    };
    constexpr int count = View::is_complex
                              ? (OnDiagonal ? 1 : 2) * Height * Width
                              : Height * (OnDiagonal ? Height + 1 : 2 * Width) / 2;
    vec<Real> partial[count];
    for_each_sum([&](int place, int plane, int i, int j) HWY_ATTR {
        partial[place] = plane == 0 ? sums[i][j].re : sums[i][j].im;
    });
    HWY_ALIGN Real totals[count + lanes<Real>];
    store_totals<Real, count>(partial, totals);
    const auto out = view_of<View::is_complex>(sum);
    for_each_sum([&](int place, int plane, int i, int j) HWY_ATTR {
        out.at(row + i, col + j)[plane * out.plane] += totals[place];
    });
}

template <class Real, bool Complex>
HWY_FLATTEN void
scatter_of(const basic_planar<Real>& a, const Real* weights, planar_matrix& sum)
{
    constexpr int height = Complex && !has_32_registers ? 2 : 4;
    constexpr int width = !Complex && has_32_registers ? 4 : 2;
    // These stay in the cache, and are few enough to be summed in 32 bits.
    constexpr index columns = 1024;
    const auto in = view_of<Complex>(a);
    for (index begin = 0; begin < a.cols(); begin += columns) {
        const index end = std::min(begin + columns, a.cols());
        for_each_band<height>(0, a.rows(), [&](index row, auto band) HWY_ATTR {
            constexpr int size = decltype(band)::value;
            add_scatter_tile<size, size, true>(in, weights, row, row, begin, end, sum);
            for_each_band<width>(
                row + size, a.rows(), [&](index col, auto other) HWY_ATTR {
                    add_scatter_tile<size, decltype(other)::value, false>(
                        in, weights, row, col, begin, end, sum);
                });
        });
    }
}

template <class Real, bool Complex>
void dots_of(const basic_planar<Real>& a, const basic_planar<Real>& b, Real* dots)
{
    const auto left = view_of<Complex>(a);
    const auto right = view_of<Complex>(b);
    const index rows = a.rows();
    const index cols = a.cols();
    for (index col = 0; col < cols; col += lanes<Real>) {
        auto sum = all<Real>(0);
        for (index row = 0; row < rows; ++row)
            sum = hn::Add(
                sum, left.load(row, col).add_dot(right.load(row, col), all<Real>(0)));
        store(sum, dots + col);
    }
}

template <bool Complex>
void powers_of(const planar_matrix& a, const double* factors, planar_matrix& powers)
{
    const auto in = view_of<Complex>(a);
    const index cols = a.cols();
    for (index row = 0; row < a.rows(); ++row) {
        double* out = powers.re(row);
        for (index col = 0; col < cols; col += lanes<double>) {
            const auto value = in.load(row, col);
            store(hn::Mul(value.add_dot(value, all(0.0)), load(factors + col)),
                  out + col);
        }
    }
}

} // namespace

void product_kernel(const planar_matrix& a,
                    bool adjoint,
                    const planar_matrix& b,
                    product_form form,
                    planar_matrix& product)
{
    const auto kernel =
        b.is_complex()
            ? (adjoint ? product_of<double, true, true> : product_of<double, true, false>)
            : (adjoint ? product_of<double, false, true>
                       : product_of<double, false, false>);
    kernel(a, b, form, product);
}

void adjoint_product_32(const planar_floats& a,
                        const planar_floats& b,
                        planar_floats& product)
{
    product_of<float, true, true>(a, b, product_form::general, product);
}

template <class Real>
void forward(const basic_planar<Real>& u,
             const basic_planar<Real>* b,
             basic_planar<Real>& x,
             Real* energies)
{
    (u.is_complex() ? substitute<Real, true, true>
                    : substitute<Real, false, true>)(u, b, x, energies);
}

template <class Real>
void backward(const basic_planar<Real>& u,
              const basic_planar<Real>& b,
              basic_planar<Real>& x)
{
    (u.is_complex() ? substitute<Real, true, false>
                    : substitute<Real, false, false>)(u, &b, x, nullptr);
}

bool cholesky_kernel(planar_matrix& a)
{
    return a.is_complex() ? factorise<true>(a) : factorise<false>(a);
}

template <class Real>
void scatter(const basic_planar<Real>& a, const Real* weights, planar_matrix& sum)
{
    (a.is_complex() ? scatter_of<Real, true> : scatter_of<Real, false>)(a, weights, sum);
}

template <class Real>
void dots(const basic_planar<Real>& a, const basic_planar<Real>& b, Real* dots)
{
    (a.is_complex() ? dots_of<Real, true> : dots_of<Real, false>)(a, b, dots);
}

void powers_kernel(const planar_matrix& a, const double* factors, planar_matrix& powers)
{
    (a.is_complex() ? powers_of<true> : powers_of<false>)(a, factors, powers);
}

constexpr auto& forward_64 = forward<double>;
constexpr auto& forward_32 = forward<float>;
constexpr auto& backward_64 = backward<double>;
constexpr auto& backward_32 = backward<float>;
constexpr auto& scatter_64 = scatter<double>;
constexpr auto& scatter_32 = scatter<float>;
constexpr auto& dots_64 = dots<double>;
constexpr auto& dots_32 = dots<float>;

const char* name_kernel() { return hwy::TargetName(HWY_TARGET); }

} // namespace gr::clutter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::clutter::simd {

HWY_EXPORT(product_kernel);
HWY_EXPORT(adjoint_product_32);
HWY_EXPORT(forward_64);
HWY_EXPORT(forward_32);
HWY_EXPORT(backward_64);
HWY_EXPORT(backward_32);
HWY_EXPORT(cholesky_kernel);
HWY_EXPORT(scatter_64);
HWY_EXPORT(scatter_32);
HWY_EXPORT(dots_64);
HWY_EXPORT(dots_32);
HWY_EXPORT(powers_kernel);
HWY_EXPORT(name_kernel);

const char* instruction_set() { return HWY_DYNAMIC_DISPATCH(name_kernel)(); }

void multiply(const planar_matrix& a, const planar_matrix& b, planar_matrix& product)
{
    product.resize(a.rows(), b.cols(), b.is_complex());
    HWY_DYNAMIC_DISPATCH(product_kernel)(a, false, b, product_form::general, product);
}

void multiply_adjoint(const planar_matrix& a,
                      const planar_matrix& b,
                      planar_matrix& product)
{
    product.resize(a.cols(), b.cols(), b.is_complex());
    HWY_DYNAMIC_DISPATCH(product_kernel)(a, true, b, product_form::general, product);
}

void multiply_adjoint(const planar_floats& a,
                      const planar_floats& b,
                      planar_floats& product)
{
    product.resize(a.cols(), b.cols(), true);
    HWY_DYNAMIC_DISPATCH(adjoint_product_32)(a, b, product);
}

void gram(const planar_matrix& a, planar_matrix& product)
{
    product.resize(a.cols(), a.cols(), a.is_complex());
    HWY_DYNAMIC_DISPATCH(product_kernel)(a, true, a, product_form::hermitian, product);
}

void gram_of_lower(const planar_matrix& lower, planar_matrix& product)
{
    product.resize(lower.cols(), lower.cols(), lower.is_complex());
    HWY_DYNAMIC_DISPATCH(product_kernel)
    (lower, true, lower, product_form::of_lower_triangles, product);
}

template <class Real>
void scatter(const basic_planar<Real>& a,
             const basic_planar<Real>& weights,
             planar_matrix& sum)
{
    sum.resize(a.rows(), a.rows(), a.is_complex());
    sum.set_zero();
    CLUTTER_DISPATCH(Real, scatter)(a, weights.re(), sum);
}

bool cholesky(planar_matrix& a) { return HWY_DYNAMIC_DISPATCH(cholesky_kernel)(a); }

void solve_adjoint(const planar_matrix& u, const planar_matrix& b, planar_matrix& x)
{
    x.resize(b.rows(), b.cols(), b.is_complex());
    HWY_DYNAMIC_DISPATCH(forward_64)(u, &b, x, nullptr);
}

template <class Real>
void whiten(const basic_planar<Real>& u,
            const basic_planar<Real>& b,
            basic_planar<Real>& x,
            basic_planar<Real>& energies)
{
    x.resize(b.rows(), b.cols(), b.is_complex());
    energies.resize(1, b.cols(), false);
    CLUTTER_DISPATCH(Real, forward)(u, &b, x, energies.re());
}

void invert_adjoint(const planar_matrix& u, planar_matrix& x, planar_matrix& energies)
{
    x.set_identity(u.rows(), u.is_complex());
    energies.resize(1, u.rows(), false);
    energies.set_zero();
    HWY_DYNAMIC_DISPATCH(forward_64)(u, nullptr, x, energies.re());
}

void solve_adjoint_on_lower(const planar_matrix& u, planar_matrix& x)
{
    HWY_DYNAMIC_DISPATCH(forward_64)(u, nullptr, x, nullptr);
}

template <class Real>
void solve(const basic_planar<Real>& u,
           const basic_planar<Real>& b,
           basic_planar<Real>& x)
{
    x.resize(b.rows(), b.cols(), b.is_complex());
    CLUTTER_DISPATCH(Real, backward)(u, b, x);
}

template <class Real>
void column_dots(const basic_planar<Real>& a,
                 const basic_planar<Real>& b,
                 basic_planar<Real>& dots)
{
    dots.resize(1, a.cols(), false);
    CLUTTER_DISPATCH(Real, dots)(a, b, dots.re());
}

void scaled_powers(const planar_matrix& a,
                   const planar_matrix& column_factors,
                   planar_matrix& powers)
{
    powers.resize(a.rows(), a.cols(), false);
    HWY_DYNAMIC_DISPATCH(powers_kernel)(a, column_factors.re(), powers);
}

template void scatter(const planar_matrix&, const planar_matrix&, planar_matrix&);
template void scatter(const planar_floats&, const planar_floats&, planar_matrix&);
template void
whiten(const planar_matrix&, const planar_matrix&, planar_matrix&, planar_matrix&);
template void
whiten(const planar_floats&, const planar_floats&, planar_floats&, planar_floats&);
template void solve(const planar_matrix&, const planar_matrix&, planar_matrix&);
template void solve(const planar_floats&, const planar_floats&, planar_floats&);
template void column_dots(const planar_matrix&, const planar_matrix&, planar_matrix&);
template void column_dots(const planar_floats&, const planar_floats&, planar_floats&);

} // namespace gr::clutter::simd
#endif
