// SPDX-License-Identifier: GPL-3.0-or-later

#include "qa/support.h"
#include "simd/doppler.h"

#include <boost/math/constants/constants.hpp>

namespace gr::clutter::core {

class doppler_test : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(doppler_test);
    CPPUNIT_TEST(equals_the_plain_transform);
    CPPUNIT_TEST_SUITE_END();

    static constexpr index channels = 3;
    static constexpr index cells = 7;
    static constexpr index count = channels * cells;

    //! Row s holds series s, whose samples are first laid out as `by_cells` says.
    static matrix<complex>
    spectra_of(const matrix<complex>& series, index first_bin, bool by_cells)
    {
        const index pulses = series.cols();
        const index pulse_step = by_cells ? channels : count;
        const index cell_step = by_cells ? channels * pulses : channels;
        std::vector<std::complex<float>> samples(series.size());
        for (index s = 0; s < count; ++s) {
            for (index pulse = 0; pulse < pulses; ++pulse)
                samples[pulse * pulse_step + s / channels * cell_step + s % channels] =
                    std::complex<float>(series(s, pulse));
        }
        simd::doppler_plan plan(pulses, first_bin);
        plan.factors.resize(1, pulses, true);
        values(plan.factors).setOnes();
        planar_floats spectra;
        spectra.resize(count, pulses, true);
        const bool is_real = simd::transform_series(
            plan, { samples.data(), pulse_step, cell_step, channels, 0, count }, 1,
            spectra);
        CPPUNIT_ASSERT_EQUAL(series.imag().isZero(), is_real);
        planar_matrix widened;
        simd::widen(spectra, widened);
        return to_matrix<complex>(widened);
    }

    void equals_the_plain_transform()
    {
        on_every_instruction_set([] {
            for (index pulses = 1; pulses < 300; pulses += 1 + pulses / 20) {
                matrix<complex> series =
                    random_source(pulses).gaussian_matrix<complex>(count, pulses);
                if (pulses % 5 == 0)
                    series.imag().setZero();
                const index first_bin = -pulses / 2;
                const matrix<complex> tones = matrix<complex>::NullaryExpr(
                    pulses, pulses, [&](index pulse, index column) {
                        return std::polar(1.0, -boost::math::double_constants::two_pi *
                                                   double(pulse * (first_bin + column)) /
                                                   double(pulses));
                    });
                const matrix<complex> expected = series.lazyProduct(tones);
                for (const bool by_cells : { false, true })
                    CPPUNIT_ASSERT_LESS(
                        1e-5, relative_error(spectra_of(series, first_bin, by_cells),
                                             expected));
            }
        });
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(doppler_test);

} // namespace gr::clutter::core
