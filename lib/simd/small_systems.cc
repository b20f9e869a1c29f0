// SPDX-License-Identifier: GPL-3.0-or-later

#include "simd/small_systems.h"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/small_systems.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#define CLUTTER_UNROLL _Pragma("GCC unroll 8")

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, max_lanes> d;
using vec = decltype(hn::Zero(d));

//! One complex number for each model.
struct number {
    vec re;
    vec im;
};

HWY_INLINE number zero() { return { hn::Zero(d), hn::Zero(d) }; }
HWY_INLINE number conj(number a) { return { a.re, hn::Neg(a.im) }; }
HWY_INLINE number times(vec factor, number a)
{
    return { hn::Mul(factor, a.re), hn::Mul(factor, a.im) };
}
//! sum += a b
HWY_INLINE void add(number& sum, number a, number b)
{
    sum.re = hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re));
    sum.im = hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, sum.im));
}
//! sum + Re(conj(a) b)
HWY_INLINE vec plus_dot(vec sum, number a, number b)
{
    return hn::MulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum));
}

//! The models of one vector of columns. A Dim of 0 stands for any.
template <int Dim>
class model_lanes
{
public:
    HWY_INLINE model_lanes(small_systems& systems, index first)
        : d_systems(systems),
          d_dim(Dim > 0 ? Dim : systems.background.rows()),
          d_first(first),
          d_count(std::min<index>(hn::Lanes(d), systems.powers.cols() - first))
    {
    }

    HWY_INLINE double evaluate()
    {
        sum_covariance();
        const vec determinant = invert_factor();
        const vec trace = whiten_sample();
        scan_atoms();
        add_slope();
        return total(hn::Add(hn::Log(d, determinant), trace));
    }

private:
    static constexpr index room = Dim > 0 ? Dim : small_systems::most_dim;

    HWY_INLINE double total(vec values) const
    {
        return hn::GetLane(
            hn::SumOfLanes(d, hn::IfThenElseZero(hn::FirstN(d, d_count), values)));
    }
    HWY_INLINE number load(const planar_matrix& source, index row) const
    {
        return { hn::Load(d, source.re(row) + d_first),
                 source.is_complex() ? hn::Load(d, source.im(row) + d_first)
                                     : hn::Zero(d) };
    }

    //! Calls body(atom, its power, its values) unless no model gives it power.
    template <class Body>
    HWY_INLINE void for_each_live_atom(const Body& body) const
    {
        for (index atom = 0; atom < d_systems.powers.rows(); ++atom) {
            const vec power = load(d_systems.powers, atom).re;
            if (hn::AllTrue(d, hn::Eq(power, hn::Zero(d))))
                continue;
            number values[room];
            CLUTTER_UNROLL
            for (index i = 0; i < d_dim; ++i)
                values[i] = load(d_systems.atoms, atom * d_dim + i);
            body(atom, power, values);
        }
    }

    HWY_INLINE void sum_covariance()
    {
        for (index i = 0; i < d_dim; ++i) {
            for (index j = 0; j <= i; ++j) {
                const std::complex<double> value = d_systems.background.at(i, j);
                d_square[i][j] = { hn::Set(d, value.real()), hn::Set(d, value.imag()) };
            }
        }
        for_each_live_atom([&](index, vec power, const number* x) HWY_ATTR {
            CLUTTER_UNROLL
            for (index j = 0; j < d_dim; ++j) {
                const number right = times(power, conj(x[j]));
                CLUTTER_UNROLL
                for (index i = j; i < d_dim; ++i)
                    add(d_square[i][j], x[i], right);
            }
        });
    }

    //! Eliminates on C and the identity together, which leaves W with W C W^H = I.
    HWY_INLINE vec invert_factor()
    {
        vec determinant = hn::Set(d, 1);
        for (index i = 0; i < d_dim; ++i)
            for (index j = 0; j <= i; ++j)
                d_whitener[i][j] = { hn::Set(d, i == j), hn::Zero(d) };
        for (index k = 0; k < d_dim; ++k) {
            const vec pivot = d_square[k][k].re;
            determinant = hn::Mul(determinant, pivot);
            const vec reciprocal = hn::Div(hn::Set(d, 1), pivot);
            for (index i = k + 1; i < d_dim; ++i) {
                const number factor = times(hn::Neg(reciprocal), d_square[i][k]);
                for (index j = k + 1; j <= i; ++j)
                    add(d_square[i][j], factor, conj(d_square[j][k]));
                for (index j = 0; j <= k; ++j)
                    add(d_whitener[i][j], factor, d_whitener[k][j]);
            }
            const vec root = hn::Sqrt(reciprocal);
            for (index j = 0; j <= k; ++j)
                d_whitener[k][j] = times(root, d_whitener[k][j]);
        }
        return determinant;
    }

    HWY_INLINE void whiten(const number* x, number* whitened) const
    {
        CLUTTER_UNROLL
        for (index i = 0; i < room; ++i)
            whitened[i] = zero();
        CLUTTER_UNROLL
        for (index i = 0; i < d_dim; ++i) {
            CLUTTER_UNROLL
            for (index j = 0; j <= i; ++j)
                add(whitened[i], d_whitener[i][j], x[j]);
        }
    }

    //! Makes the square W S W^H - I, and returns tr(C^-1 S).
    HWY_INLINE vec whiten_sample()
    {
        number half[room][room];
        number line[room];
        for (index j = 0; j < d_dim; ++j) {
            for (index i = 0; i < d_dim; ++i)
                line[i] = load(d_systems.samples, i * d_dim + j);
            whiten(line, half[j]);
        }
        vec trace = hn::Zero(d);
        for (index j = 0; j < d_dim; ++j) {
            for (index i = 0; i < d_dim; ++i)
                line[i] = conj(half[i][j]);
            whiten(line, d_square[j]);
            trace = hn::Add(trace, d_square[j][j].re);
            d_square[j][j].re = hn::Sub(d_square[j][j].re, hn::Set(d, 1));
        }
        return trace;
    }

    //! Row i of the whitened excess times x. The square holds it column by column.
    HWY_INLINE number excess_times(index i, const number* x, index from = 0) const
    {
        number sum = zero();
        CLUTTER_UNROLL
        for (index j = from; j < d_dim; ++j)
            add(sum, d_square[j][i], x[j]);
        return sum;
    }

    HWY_INLINE void scan_atoms() const
    {
        for_each_live_atom([&](index atom, vec, const number* x) HWY_ATTR {
            number whitened[room];
            whiten(x, whitened);
            vec gain = hn::Zero(d);
            vec slope = hn::Zero(d);
            CLUTTER_UNROLL
            for (index i = 0; i < d_dim; ++i) {
                gain = plus_dot(gain, whitened[i], whitened[i]);
                slope = plus_dot(slope, whitened[i], excess_times(i, whitened));
            }
            hn::Store(gain, d, d_systems.gains.re(atom) + d_first);
            hn::Store(slope, d, d_systems.slopes.re(atom) + d_first);
        });
    }

    HWY_INLINE void add_slope() const
    {
        planar_matrix& sum = d_systems.total_slope;
        for (index col = 0; col < d_dim; ++col) {
            number column[room];
            number filtered[room];
            for (index i = 0; i < d_dim; ++i)
                column[i] = i < col ? zero() : d_whitener[i][col];
            for (index i = 0; i < d_dim; ++i)
                filtered[i] = excess_times(i, column, col);
            for (index row = 0; row <= col; ++row) {
                number value = zero();
                for (index i = row; i < d_dim; ++i)
                    add(value, conj(d_whitener[i][row]), filtered[i]);
                sum.re(row)[col] += total(value.re);
                if (sum.is_complex())
                    sum.im(row)[col] += total(value.im);
            }
        }
    }

    small_systems& d_systems;
    const index d_dim;
    const index d_first;
    const index d_count;
    number d_square[room][room];
    number d_whitener[room][room]; //!< Lower triangular.
};

} // namespace

double small_systems_kernel(small_systems& systems)
{
    systems.total_slope.set_zero();
    double cost = 0;
    // Four is the size of a polarimetric radar's cell.
    for (index first = 0; first < systems.powers.cols(); first += hn::Lanes(d))
        cost += systems.background.rows() == 4
                    ? model_lanes<4>(systems, first).evaluate()
                    : model_lanes<0>(systems, first).evaluate();
    return cost;
}

} // namespace gr::clutter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::clutter::simd {

HWY_EXPORT(small_systems_kernel);

double evaluate(small_systems& systems)
{
    return HWY_DYNAMIC_DISPATCH(small_systems_kernel)(systems);
}

} // namespace gr::clutter::simd
#endif
