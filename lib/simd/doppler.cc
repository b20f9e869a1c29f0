// SPDX-License-Identifier: GPL-3.0-or-later

#include "simd/doppler.h"

#include <boost/math/constants/constants.hpp>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/doppler.cc"
#include <hwy/foreach_target.h>

#include "simd/packs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::clutter::simd::HWY_NAMESPACE {
namespace {

constexpr tag<float> d;
constexpr index width = lanes<float>;
using number = pack<float, true>;
using sample = std::complex<float>;

//! One value of each lane's series.
struct alignas(sizeof(float) * width) point {
    float re[width];
    float im[width];

    HWY_INLINE number get() const { return { load(re), load(im) }; }
    HWY_INLINE void set(const number& value)
    {
        store(value.re, re);
        store(value.im, im);
    }
    HWY_INLINE void set(const number& value, const sample& twiddle)
    {
        set(value.times({ all(twiddle.real()), all(twiddle.imag()) }));
    }
};

//! a + b and a - b.
struct butterfly {
    number sum, difference;

    HWY_INLINE butterfly(const number& a, const number& b)
        : sum(hn::Add(a.re, b.re), hn::Add(a.im, b.im)),
          difference(hn::Sub(a.re, b.re), hn::Sub(a.im, b.im))
    {
    }
};

//! a + j b and a - j b.
HWY_INLINE butterfly in_quadrature(const number& a, const number& b)
{
    return { a, { hn::Neg(b.im), b.re } };
}

//! Output k of one short transform is turned by roots[k turn].
struct stage {
    index radix, in_step, out_step;
    const sample* roots;

    HWY_INLINE void of_two(point* in, point* out, index turn) const
    {
        const butterfly both(in[0].get(), in[in_step].get());
        out[0].set(both.sum);
        out[out_step].set(both.difference, roots[turn]);
    }

    HWY_INLINE void of_four(point* in, point* out, index turn) const
    {
        const butterfly even(in[0].get(), in[2 * in_step].get());
        const butterfly odd(in[in_step].get(), in[3 * in_step].get());
        const butterfly sums(even.sum, odd.sum);
        const butterfly differences = in_quadrature(even.difference, odd.difference);
        out[0].set(sums.sum);
        out[out_step].set(differences.difference, roots[turn]);
        out[2 * out_step].set(sums.difference, roots[2 * turn]);
        out[3 * out_step].set(differences.sum, roots[3 * turn]);
    }

    // Mirrored inputs share their cosines and sines, and so do mirrored outputs.
    HWY_INLINE void of_odd(point* in, point* out, index turn) const
    {
        const index length = radix * in_step;
        for (index at = in_step; 2 * at < length; at += in_step) {
            const butterfly mirrored(in[at].get(), in[length - at].get());
            in[at].set(mirrored.sum);
            in[length - at].set(mirrored.difference);
        }
        for_each_band<4>(0, radix / 2 + 1, [&](index first, auto band) HWY_ATTR {
            constexpr int height = decltype(band)::value;
            number cosines[height];
            number sines[height];
            index angles[height] = {};
            for (number& each : cosines)
                each = in[0].get();
            for (index at = in_step; 2 * at < length; at += in_step) {
                const number sum = in[at].get();
                const number difference = in[length - at].get();
                CLUTTER_UNROLL
                for (int i = 0; i < height; ++i) {
                    angles[i] += (first + i) * in_step;
                    angles[i] -= angles[i] >= length ? length : 0;
                    cosines[i].add_scaled(sum, all(roots[angles[i]].real()));
                    sines[i].add_scaled(difference, all(roots[angles[i]].imag()));
                }
            }
            CLUTTER_UNROLL
            for (int i = 0; i < height; ++i) {
                const index k = first + i;
                const butterfly mirrored = in_quadrature(cosines[i], sines[i]);
                out[k * out_step].set(mirrored.sum, roots[k * turn]);
                if (k > 0)
                    out[(radix - k) * out_step].set(mirrored.difference,
                                                    roots[(radix - k) * turn]);
            }
        });
    }
};

//! Returns that of the two buffers which holds the result.
HWY_INLINE const point* transform(const doppler_plan& plan, point* in, point* out)
{
    index done = 1;
    for (const index radix : plan.radices) {
        const stage pass{ radix, plan.pulses / radix, done, plan.roots.data() };
        const auto for_each_group = [&](const auto& body) HWY_ATTR {
            for (index turn = 0; turn < pass.in_step; turn += done) {
                for (index i = 0; i < done; ++i)
                    body(in + turn + i, out + radix * turn + i, turn);
            }
        };
        if (radix == 4)
            for_each_group([&](auto... places) HWY_ATTR { pass.of_four(places...); });
        else if (radix == 2)
            for_each_group([&](auto... places) HWY_ATTR { pass.of_two(places...); });
        else
            for_each_group([&](auto... places) HWY_ATTR { pass.of_odd(places...); });
        done *= radix;
        std::swap(in, out);
    }
    return in;
}

//! The `count` series from `first` on. Returns whether they are real.
HWY_INLINE bool read(const series_run& series,
                     index first,
                     index count,
                     index pulses,
                     float gain,
                     point* points,
                     point* spare)
{
    const sample* values = series.values + first;
    index step = series.pulse_step;
    if (series.cell_step != series.channels || count < width) {
        auto* const gathered = reinterpret_cast<sample*>(spare);
        for (index lane = 0; lane < width; ++lane) {
            const index one = first + std::min(lane, count - 1);
            const sample* const from = series.values + one % series.channels +
                                       one / series.channels * series.cell_step;
            for (index pulse = 0; pulse < pulses; ++pulse)
                gathered[pulse * width + lane] = from[pulse * step];
        }
        values = gathered;
        step = width;
    }
    auto imaginary = all(0.0F);
    for (index pulse = 0; pulse < pulses; ++pulse) {
        number value;
        hn::LoadInterleaved2(d, reinterpret_cast<const float*>(values + pulse * step),
                             value.re, value.im);
        imaginary = hn::Or(imaginary, value.im);
        points[pulse].set(value.scaled(all(gain)));
    }
    return hn::AllTrue(d, hn::Eq(imaginary, all(0.0F)));
}

HWY_INLINE void write(const doppler_plan& plan,
                      const point* bins,
                      const series_run& series,
                      index first,
                      index count,
                      planar_floats& spectra)
{
    const auto factors = view_of<true>(plan.factors);
    const auto out = view_of<true>(spectra);
    const index run = series.channels / plan.factors.rows();
    index factor_rows[width];
    for (index lane = 0; lane < width; ++lane)
        factor_rows[lane] =
            plan.factors.rows() > 1 ? (first + lane) % series.channels / run : 0;
    const index pulses = plan.pulses;
    const index cols = spectra.cols();
    for (index col = 0, bin = plan.first_bin; col < cols; col += width) {
        const point* lines[width];
        for (const point*& line : lines) {
            line = bins + bin;
            bin = bin + 1 == pulses ? 0 : bin + 1;
        }
        square<float> re([&](index i) HWY_ATTR { return load(lines[i]->re); });
        re.transpose();
        square<float> im([&](index i) HWY_ATTR { return load(lines[i]->im); });
        im.transpose();
        CLUTTER_UNROLL
        for (index lane = 0; lane < width; ++lane) {
            if (lane < count)
                out.store(first + lane, col,
                          number(re.lines[lane], im.lines[lane])
                              .times(factors.load(factor_rows[lane], col)));
        }
    }
}

} // namespace

HWY_FLATTEN bool doppler_kernel(doppler_plan& plan,
                                const series_run& series,
                                float gain,
                                planar_floats& spectra)
{
    auto* const points = reinterpret_cast<point*>(plan.scratch.re(0));
    auto* const spare = reinterpret_cast<point*>(plan.scratch.re(1));
    bool is_real = true;
    for (index first = series.first; first < series.end; first += width) {
        const index count = std::min(width, series.end - first);
        is_real = read(series, first, count, plan.pulses, gain, points, spare) && is_real;
        write(plan, transform(plan, points, spare), series, first, count, spectra);
    }
    return is_real;
}

} // namespace gr::clutter::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::clutter::simd {

HWY_EXPORT(doppler_kernel);

doppler_plan::doppler_plan(index pulses, index first_bin)
    : pulses(pulses),
      first_bin((first_bin % pulses + pulses) % pulses)
{
    for (index rest = pulses; rest > 1; rest /= radices.back()) {
        index radix = rest % 4 == 0 ? 4 : 2;
        while (rest % radix != 0)
            ++radix;
        radices.push_back(radix);
    }
    for (index i = 0; i < pulses; ++i)
        roots.emplace_back(std::polar(1.0, -boost::math::double_constants::two_pi *
                                               double(i) / double(pulses)));
    scratch.resize(2, 2 * planar_floats::lanes * pulses, false);
}

bool transform_series(doppler_plan& plan,
                      const series_run& series,
                      float gain,
                      planar_floats& spectra)
{
    return HWY_DYNAMIC_DISPATCH(doppler_kernel)(plan, series, gain, spectra);
}

} // namespace gr::clutter::simd
#endif
