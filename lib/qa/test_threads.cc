// SPDX-License-Identifier: GPL-3.0-or-later

#include "qa/support.h"

#include <gnuradio/clutter/core/anmf.h>
#include <gnuradio/clutter/core/batch.h>
#include <gnuradio/clutter/core/sparse.h>
#include <gnuradio/clutter/sim/gpr_scene.h>
#include <gnuradio/clutter/sim/scene.h>

namespace gr::clutter::core {

namespace {

constexpr index dim = 8;
constexpr index snapshots = 32;
constexpr index problems = 24;

matrix<complex> atoms()
{
    return sim::tones<complex>(dim, { -0.3, -0.1, 0.05, 0.2, 0.4 });
}

//! One column of results for each problem. Threads go first, to meet tables yet unmade.
template <class MakeSolver>
void assert_same_on_any_threads(index results, const MakeSolver& make_solver)
{
    random_source random(1);
    const matrix<complex> samples =
        random.gaussian_matrix<complex>(dim, snapshots * problems) +
        3.0 * atoms().col(1) * random.gaussian_matrix<complex>(1, snapshots * problems);
    const auto solve_on = [&](index threads) {
        matrix<complex> solved(results, problems);
        solve_batch(problems, threads, [&] {
            return [&, solve = make_solver()](index problem) mutable {
                solved.col(problem) =
                    solve(samples.middleCols(problem * snapshots, snapshots));
            };
        });
        return solved;
    };
    const matrix<complex> threaded = solve_on(4);
    CPPUNIT_ASSERT(threaded.norm() > 0 && threaded == solve_on(1));
}

Eigen::MatrixXf scores_of(const sim::gpr_scene_options& line, index threads)
{
    gpr::gpr_options options;
    options.threads = threads;
    gpr::gpr_detector detector(line.sampling, options);
    const sim::gpr_scene scene = sim::simulate_gpr(line);
    for (const auto& trace : scene.traces.colwise())
        detector.push(trace.cast<double>());
    gpr::gpr_stretch stretch;
    CPPUNIT_ASSERT(detector.next(true, stretch) && !stretch.objects.empty());
    return stretch.column_scores;
}

} // namespace

//! These are the cases that ThreadSanitizer watches.
class threads_test : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(threads_test);
    CPPUNIT_TEST(estimates_do_not_depend_on_threads);
    CPPUNIT_TEST(thresholds_do_not_depend_on_threads);
    CPPUNIT_TEST(reconstructions_do_not_depend_on_threads);
    CPPUNIT_TEST(survey_scores_do_not_depend_on_threads);
    CPPUNIT_TEST(a_failure_on_any_thread_reaches_the_caller);
    CPPUNIT_TEST_SUITE_END();

    void estimates_do_not_depend_on_threads()
    {
        assert_same_on_any_threads(dim * dim, [] {
            return [estimator = covariance_estimator<complex>(dim, snapshots)](
                       matrix_in<complex> window) mutable {
                matrix<complex> covariance(dim, dim);
                estimator.estimate(window, covariance);
                return covariance.reshaped().eval();
            };
        });
    }

    void thresholds_do_not_depend_on_threads()
    {
        assert_same_on_any_threads(atoms().cols(), [] {
            return [detector = anmf<complex>(atoms(), snapshots)](
                       matrix_in<complex> window) mutable {
                detector.train(window);
                return detector.thresholds().cast<complex>().eval();
            };
        });
    }

    void reconstructions_do_not_depend_on_threads()
    {
        sparse_model<complex> model;
        model.dictionary = atoms();
        assert_same_on_any_threads(atoms().cols(), [&] {
            return [solver = reconstructor<complex>(model, snapshots)](
                       matrix_in<complex> frame) mutable {
                reconstruction<complex> result;
                solver.reconstruct(frame, result);
                matrix<complex> powers = matrix<complex>::Zero(atoms().cols(), 1);
                for (const source& found : result.sources)
                    powers(found.atom) = found.power;
                return powers;
            };
        });
    }

    void survey_scores_do_not_depend_on_threads()
    {
        sim::gpr_scene_options line;
        line.sampling = { 128, 0.25, 0.02 };
        line.traces = 150;
        line.objects = 1;
        line.object_db = 30;
        const Eigen::MatrixXf threaded = scores_of(line, 4);
        CPPUNIT_ASSERT(threaded == scores_of(line, 1));
    }

    void a_failure_on_any_thread_reaches_the_caller()
    {
        for (index failing = 0; failing < problems; ++failing) {
            const auto solve = [&](index problem) {
                if (problem == failing)
                    throw std::domain_error("unsolvable");
            };
            CPPUNIT_ASSERT_THROW(solve_batch(problems, 4, [&] { return solve; }),
                                 std::domain_error);
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(threads_test);

} // namespace gr::clutter::core
