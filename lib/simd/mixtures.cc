// SPDX-License-Identifier: GPL-3.0-or-later

#include "simd/mixtures.h"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/mixtures.cc"
#include <hwy/foreach_target.h>

#include "simd/packs-inl.h"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {

namespace {

using floats = vec<float>;
constexpr index width = lanes<float>;

constexpr float ln_2 = 0.69314718F;

// A score needs four digits, which short series give in half the time of Highway's Exp
// and Log.
HWY_INLINE floats rough_exp(floats x)
{
    const hn::RebindToSigned<tag<float>> whole;
    x = hn::Max(x, all(-80.0F));
    const auto exponent = hn::NearestInt(hn::Mul(x, all(1 / ln_2)));
    const auto f = hn::NegMulAdd(hn::ConvertTo(tag<float>(), exponent), all(ln_2), x);
    auto sum = hn::MulAdd(f, all(1.0F / 24), all(1.0F / 6));
    sum = hn::MulAdd(f, sum, all(0.5F));
    sum = hn::MulAdd(f, sum, all(1.0F));
    sum = hn::MulAdd(f, sum, all(1.0F));
    return hn::BitCast(tag<float>(),
                       hn::Add(hn::BitCast(whole, sum), hn::ShiftLeft<23>(exponent)));
}

HWY_INLINE floats rough_log(floats x)
{
    const hn::RebindToSigned<tag<float>> whole;
    const auto bits = hn::BitCast(whole, x);
    const auto exponent =
        hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(whole, all(0.70710678F))));
    const auto near_one =
        hn::BitCast(tag<float>(), hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
    const auto f = hn::Div(hn::Sub(near_one, all(1.0F)), hn::Add(near_one, all(1.0F)));
    const auto square = hn::Mul(f, f);
    const auto sum =
        hn::MulAdd(square, hn::MulAdd(square, all(2.0F / 5), all(2.0F / 3)), all(2.0F));
    return hn::MulAdd(hn::ConvertTo(tag<float>(), exponent), all(ln_2), hn::Mul(f, sum));
}

//! Takes the vector of cells at `first` to 32 bits. Past 120 dB, louder is no different.
HWY_INLINE void narrow(const planar_matrix& cells,
                       const planar_matrix& energies,
                       index first,
                       planar_floats& narrowed)
{
    const hn::Rebind<float, tag<double>> halves;
    const index lines = cells.rows() * (cells.is_complex() ? 2 : 1);
    for (index col = first; col < std::min(first + width, cells.cols());
         col += lanes<double>) {
        const auto energy = hn::Max(load(energies.re() + col), all(1e12));
        const auto factor = hn::AllTrue(tag<double>(), hn::Eq(energy, all(1e12)))
                                ? all(1.0)
                                : hn::Sqrt(hn::Div(all(1e12), energy));
        for (index line = 0; line < lines; ++line)
            hn::Store(hn::DemoteTo(halves, hn::Mul(load(cells.re(line) + col), factor)),
                      halves, narrowed.re(line) + col - first);
    }
}

template <bool Complex>
class mixture_test
{
public:
    mixture_test(const mixture_bank& bank, planar_floats& scratch)
        : d_bank(bank),
          d_dim(bank.precisions.cols()),
          d_count(bank.precisions.rows())
    {
        scratch.resize(4 * d_dim + 4 * d_count, width, false);
        d_step = scratch.stride();
        d_cell = scratch.re();
        d_terms = scratch.re(2 * d_dim);
        d_energies = scratch.re(4 * d_dim);
        d_matched = scratch.re(4 * d_dim + d_count);
        d_weights = scratch.re(4 * d_dim + 2 * d_count);
        d_tails = scratch.re(4 * d_dim + 3 * d_count);
    }

    HWY_INLINE void measure_energies()
    {
        for (index i = 0; i < d_dim; ++i) {
            const values value = value_of(d_cell, i);
            store(value.add_dot(value, all(0.0F)), d_terms + i * d_step);
        }
        for (index g = 0; g < d_count; ++g) {
            const float* precisions = d_bank.precisions.re(g);
            auto sum = all(0.0F);
            for (index i = 0; i < d_dim; ++i)
                sum = hn::MulAdd(all(precisions[i]), load(d_terms + i * d_step), sum);
            store(sum, d_energies + g * d_step);
        }
    }

    HWY_INLINE floats score(index vector)
    {
        match(vector);
        const float* log_weights = d_bank.log_weights.re(vector);
        const float* slopes = d_bank.slopes.re(vector);
        const float* shapes = d_bank.shapes.re(vector);
        auto most_weight = all(-1e30F);
        auto most_tail = most_weight;
        for (index g = 0; g < d_count; ++g) {
            auto matched = load(d_matched + g * d_step);
            auto cost =
                hn::Max(hn::Sub(load(d_energies + g * d_step), matched), all(0.0F));
            if (g + 1 == d_count) {
                const auto scale = hn::Add(cost, all(d_bank.prior_scale));
                cost = hn::Mul(all(d_bank.posterior_shape), rough_log(scale));
                matched = hn::Div(hn::Mul(matched, all(d_bank.posterior_shape)), scale);
            }
            const auto weight = hn::Sub(all(log_weights[g]), cost);
            auto own = hn::Mul(all(shapes[g]),
                               rough_log(hn::MulAdd(matched, all(slopes[g]), all(1.0F))));
            if constexpr (!Complex)
                own = hn::Add(own, real_excess(own));
            const auto tail = hn::Sub(weight, own);
            store(weight, d_weights + g * d_step);
            store(tail, d_tails + g * d_step);
            most_weight = hn::Max(most_weight, weight);
            most_tail = hn::Max(most_tail, tail);
        }
        const auto ratio = hn::Div(sum_of_exponentials(d_weights, most_weight),
                                   sum_of_exponentials(d_tails, most_tail));
        const auto surprise = hn::Max(
            hn::Add(hn::Sub(most_weight, most_tail), rough_log(ratio)), all(0.0F));
        auto score = surprise;
        // Newton's method takes the excess out again.
        for (int pass = 0; !Complex && pass < 3; ++pass) {
            const auto error = hn::Sub(hn::Add(score, real_excess(score)), surprise);
            const auto inner = hn::MulAdd(score, all(pi), all(1.0F));
            const auto step = hn::Div(hn::Mul(error, inner), hn::Add(inner, all(pi / 2)));
            score = hn::Max(hn::Sub(score, step), all(0.0F));
        }
        return score;
    }

private:
    using values = pack<float, Complex>;
    static constexpr float pi = 3.14159265F;

    //! -ln erfc(sqrt(score)) - score, nearly.
    static HWY_INLINE floats real_excess(floats score)
    {
        return hn::Mul(all(0.5F), rough_log(hn::MulAdd(score, all(pi), all(1.0F))));
    }

    HWY_INLINE values value_of(const float* planes, index i) const
    {
        return { load(planes + i * d_step),
                 Complex ? load(planes + (d_dim + i) * d_step) : all(0.0F) };
    }

    HWY_INLINE void match(index vector)
    {
        const auto steering = view_of<Complex>(d_bank.steering);
        for (index i = 0; i < d_dim; ++i) {
            values term;
            term.template add_product<1, true>(steering.broadcast(vector, i),
                                               value_of(d_cell, i));
            store(term.re, d_terms + i * d_step);
            store(term.im, d_terms + (d_dim + i) * d_step);
        }
        const auto precisions = view_of<false>(d_bank.precisions);
        const float* reciprocal_gains = d_bank.reciprocal_gains.re(vector);
        for_each_band<4>(0, d_count, [&](index first, auto band) HWY_ATTR {
            constexpr int height = decltype(band)::value;
            values sums[height];
            for (index i = 0; i < d_dim; ++i) {
                const values term = value_of(d_terms, i);
                CLUTTER_UNROLL
                for (int g = 0; g < height; ++g) {
                    const auto precision = all(*precisions.at(first + g, i));
                    sums[g] = { hn::MulAdd(precision, term.re, sums[g].re),
                                hn::MulAdd(precision, term.im, sums[g].im) };
                }
            }
            CLUTTER_UNROLL
            for (int g = 0; g < height; ++g)
                store(hn::Mul(sums[g].add_dot(sums[g], all(0.0F)),
                              all(reciprocal_gains[first + g])),
                      d_matched + (first + g) * d_step);
        });
    }

    HWY_INLINE floats sum_of_exponentials(const float* logs, floats most) const
    {
        auto sum = all(0.0F);
        for (index g = 0; g < d_count; ++g)
            sum = hn::Add(sum, rough_exp(hn::Sub(load(logs + g * d_step), most)));
        return sum;
    }

    const mixture_bank& d_bank;
    const index d_dim;
    const index d_count;
    index d_step;
    float* d_cell;
    float* d_terms;
    float* d_energies;
    float* d_matched;
    float* d_weights;
    float* d_tails;
};

template <bool Complex>
HWY_FLATTEN void test_cells(const mixture_bank& bank,
                            const planar_matrix& cells,
                            const planar_matrix& energies,
                            planar_floats& scratch,
                            planar_floats& rests)
{
    mixture_test<Complex> test(bank, scratch);
    const auto factor = all(-1 / bank.score_unit);
    for (index first = 0; first < cells.cols(); first += width) {
        narrow(cells, energies, first, scratch);
        test.measure_energies();
        for (index vector = 0; vector < rests.rows(); ++vector)
            store(rough_exp(hn::Mul(test.score(vector), factor)),
                  rests.re(vector) + first);
    }
}

} // namespace

void test_kernel(const mixture_bank& bank,
                 const planar_matrix& cells,
                 const planar_matrix& energies,
                 planar_floats& scratch,
                 planar_floats& rests)
{
    (cells.is_complex() ? test_cells<true> : test_cells<false>)(bank, cells, energies,
                                                                scratch, rests);
}

double likelihoods_kernel(planar_matrix& logs, const double* offsets)
{
    const index rows = logs.rows();
    const index cols = logs.cols();
    auto sum = all(0.0);
    for (index col = 0; col < cols; col += lanes<double>) {
        const auto inside = within<double>(cols - col);
        auto most = all(-1e300);
        for (index g = 0; g < rows; ++g)
            most = hn::Max(most, hn::Add(load(logs.re(g) + col), all(offsets[g])));
        for (index g = 0; g < rows; ++g) {
            const auto log =
                hn::Add(load(logs.re(g) + col), hn::Sub(all(offsets[g]), most));
            store(hn::IfThenElseZero(inside,
                                     hn::Exp(tag<double>(), hn::Max(log, all(-60.0)))),
                  logs.re(g) + col);
        }
        sum = hn::Add(sum, hn::IfThenElseZero(inside, most));
    }
    return total(sum);
}

void row_logs_kernel(const planar_matrix& values, double* sums)
{
    // A product of so few likelihoods cannot underflow, and needs one logarithm.
    constexpr index run = 8 * lanes<double>;
    const index cols = values.cols();
    for (index row = 0; row < values.rows(); ++row) {
        auto sum = all(0.0);
        for (index first = 0; first < cols; first += run) {
            auto product = all(1.0);
            for (index col = first; col < std::min(first + run, cols);
                 col += lanes<double>)
                product = hn::Mul(product,
                                  hn::IfThenElse(within<double>(cols - col),
                                                 load(values.re(row) + col), all(1.0)));
            sum = hn::Add(sum, hn::Log(tag<double>(), product));
        }
        sums[row] = total(sum);
    }
}

} // namespace gr::clutter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::clutter::simd {

HWY_EXPORT(test_kernel);
HWY_EXPORT(likelihoods_kernel);
HWY_EXPORT(row_logs_kernel);

double to_likelihoods(planar_matrix& logs, const planar_matrix& offsets)
{
    return HWY_DYNAMIC_DISPATCH(likelihoods_kernel)(logs, offsets.re());
}

void sums_of_logs(const planar_matrix& values, planar_matrix& sums)
{
    sums.resize(1, values.rows(), false);
    HWY_DYNAMIC_DISPATCH(row_logs_kernel)(values, sums.re());
}

void test_mixture(const mixture_bank& bank,
                  const planar_matrix& cells,
                  const planar_matrix& energies,
                  planar_floats& scratch,
                  planar_floats& rests)
{
    rests.resize(bank.steering.rows(), cells.cols(), false);
    HWY_DYNAMIC_DISPATCH(test_kernel)(bank, cells, energies, scratch, rests);
}

} // namespace gr::clutter::simd
#endif
