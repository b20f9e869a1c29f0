// SPDX-License-Identifier: GPL-3.0-or-later

#include "simd/small_systems.h"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/small_systems.cc"
#include <hwy/foreach_target.h>

#include "simd/packs-inl.h"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {
namespace {

constexpr tag<double> d;
//! One real, and one complex, number for each model.
using real = vec<double>;
using number = pack<double, true>;

//! The models of one vector of columns. A Dim of 0 stands for any.
template <int Dim>
class model_lanes
{
public:
    HWY_INLINE model_lanes(small_systems& systems, index first)
        : d_systems(systems),
          d_dim(Dim > 0 ? Dim : systems.background.rows()),
          d_first(first),
          d_left(systems.powers.cols() - first)
    {
    }

    HWY_INLINE double evaluate()
    {
        sum_covariance();
        const real determinant = invert_factor();
        const real trace = whiten_sample();
        scan_atoms();
        add_slope();
        return model_sum(hn::Add(hn::Log(d, determinant), trace));
    }

private:
    static constexpr index room = Dim > 0 ? Dim : small_systems::most_dim;

    HWY_INLINE double model_sum(real values) const
    {
        return total(hn::IfThenElseZero(within<double>(d_left), values));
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
            const real power = load(d_systems.powers, atom).re;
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
        for_each_live_atom([&](index, real power, const number* x) HWY_ATTR {
            CLUTTER_UNROLL
            for (index j = 0; j < d_dim; ++j) {
                const number right = x[j].scaled(power);
                CLUTTER_UNROLL
                for (index i = j; i < d_dim; ++i)
                    d_square[i][j].template add_product<1, true>(right, x[i]);
            }
        });
    }

    //! Eliminates on C and the identity together, which leaves W with W C W^H = I.
    HWY_INLINE real invert_factor()
    {
        real determinant = hn::Set(d, 1);
        for (index i = 0; i < d_dim; ++i)
            for (index j = 0; j <= i; ++j)
                d_whitener[i][j] = { hn::Set(d, i == j), hn::Zero(d) };
        for (index k = 0; k < d_dim; ++k) {
            const real pivot = d_square[k][k].re;
            determinant = hn::Mul(determinant, pivot);
            const real reciprocal = hn::Div(hn::Set(d, 1), pivot);
            for (index i = k + 1; i < d_dim; ++i) {
                const number factor = d_square[i][k].scaled(reciprocal);
                for (index j = k + 1; j <= i; ++j)
                    d_square[i][j].template add_product<-1, true>(d_square[j][k], factor);
                for (index j = 0; j <= k; ++j)
                    d_whitener[i][j].template add_product<-1, false>(factor,
                                                                     d_whitener[k][j]);
            }
            const real root = hn::Sqrt(reciprocal);
            for (index j = 0; j <= k; ++j)
                d_whitener[k][j] = d_whitener[k][j].scaled(root);
        }
        return determinant;
    }

    HWY_INLINE void whiten(const number* x, number* whitened) const
    {
        CLUTTER_UNROLL
        for (index i = 0; i < room; ++i)
            whitened[i] = number();
        CLUTTER_UNROLL
        for (index i = 0; i < d_dim; ++i) {
            CLUTTER_UNROLL
            for (index j = 0; j <= i; ++j)
                whitened[i].template add_product<1, false>(d_whitener[i][j], x[j]);
        }
    }

    //! Makes the square W S W^H - I, and returns tr(C^-1 S).
    HWY_INLINE real whiten_sample()
    {
        number half[room][room];
        number line[room];
        for (index j = 0; j < d_dim; ++j) {
            for (index i = 0; i < d_dim; ++i)
                line[i] = load(d_systems.samples, i * d_dim + j);
            whiten(line, half[j]);
        }
        real trace = hn::Zero(d);
        for (index j = 0; j < d_dim; ++j) {
            for (index i = 0; i < d_dim; ++i)
                line[i] = { half[i][j].re, hn::Neg(half[i][j].im) };
            whiten(line, d_square[j]);
            trace = hn::Add(trace, d_square[j][j].re);
            d_square[j][j].re = hn::Sub(d_square[j][j].re, hn::Set(d, 1));
        }
        return trace;
    }

    //! Row i of the whitened excess times x. The square holds it column by column.
    HWY_INLINE number excess_times(index i, const number* x, index from = 0) const
    {
        number sum;
        CLUTTER_UNROLL
        for (index j = from; j < d_dim; ++j)
            sum.template add_product<1, false>(d_square[j][i], x[j]);
        return sum;
    }

    HWY_INLINE void scan_atoms() const
    {
        for_each_live_atom([&](index atom, real, const number* x) HWY_ATTR {
            number whitened[room];
            whiten(x, whitened);
            real gain = hn::Zero(d);
            real slope = hn::Zero(d);
            CLUTTER_UNROLL
            for (index i = 0; i < d_dim; ++i) {
                gain = whitened[i].add_dot(whitened[i], gain);
                slope = whitened[i].add_dot(excess_times(i, whitened), slope);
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
                column[i] = i < col ? number() : d_whitener[i][col];
            for (index i = 0; i < d_dim; ++i)
                filtered[i] = excess_times(i, column, col);
            for (index row = 0; row <= col; ++row) {
                number value;
                for (index i = row; i < d_dim; ++i)
                    value.template add_product<1, true>(d_whitener[i][row], filtered[i]);
                sum.re(row)[col] += model_sum(value.re);
                if (sum.is_complex())
                    sum.im(row)[col] += model_sum(value.im);
            }
        }
    }

    small_systems& d_systems;
    const index d_dim;
    const index d_first;
    const index d_left;
    number d_square[room][room];
    number d_whitener[room][room]; //!< Lower triangular.
};

template <int Dim>
double evaluate_all(small_systems& systems)
{
    double cost = 0;
    for (index first = 0; first < systems.powers.cols(); first += lanes<double>)
        cost += model_lanes<Dim>(systems, first).evaluate();
    return cost;
}

} // namespace

double small_systems_kernel(small_systems& systems)
{
    systems.total_slope.set_zero();
    // A polarimetric radar's cell has four values, or fewer after compression.
    switch (systems.background.rows()) {
    case 2:
        return evaluate_all<2>(systems);
    case 3:
        return evaluate_all<3>(systems);
    case 4:
        return evaluate_all<4>(systems);
    default:
        return evaluate_all<0>(systems);
    }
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
