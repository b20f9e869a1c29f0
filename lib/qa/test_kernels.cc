// SPDX-License-Identifier: GPL-3.0-or-later

#include "qa/support.h"

#include <gnuradio/clutter/core/anmf.h>
#include <gnuradio/clutter/core/sparse.h>

#include <set>
#include <string>

namespace gr::clutter::core {

class kernels_test : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(kernels_test);
    CPPUNIT_TEST(each_instruction_set_is_really_dispatched_to);
    CPPUNIT_TEST(match_eigen_at_every_size<double>);
    CPPUNIT_TEST(match_eigen_at_every_size<complex>);
    CPPUNIT_TEST(cholesky_refuses_what_is_not_definite);
    CPPUNIT_TEST(results_agree_across_instruction_sets<double>);
    CPPUNIT_TEST(results_agree_across_instruction_sets<complex>);
    CPPUNIT_TEST_SUITE_END();

    void each_instruction_set_is_really_dispatched_to()
    {
        std::set<std::string> used;
        on_every_instruction_set([&] { used.insert(simd::instruction_set()); });
        CPPUNIT_ASSERT_EQUAL(hwy::SupportedAndGeneratedTargets().size(), used.size());
        CPPUNIT_ASSERT_EQUAL(
            std::string(hwy::TargetName(hwy::SupportedAndGeneratedTargets().front())),
            std::string(simd::instruction_set()));
    }

    template <class T>
    static void check_size(index rows, index cols)
    {
        random_source random(rows * 100 + cols);
        const matrix<T> a = random.gaussian_matrix<T>(rows, cols);
        const matrix<T> b = random.gaussian_matrix<T>(cols, 5);
        const Eigen::VectorXd weights =
            random.gaussian_matrix<double>(cols, 1).cwiseAbs();
        planar_matrix left;
        planar_matrix right;
        planar_matrix factors;
        planar_matrix result;
        load(a, left);
        load(b, right);
        load(weights.transpose(), factors);
        const auto expect = [](const auto& actual, const auto& expected) {
            CPPUNIT_ASSERT_LESS(1e-11, relative_error(actual, expected.eval()));
        };

        simd::multiply(left, right, result);
        expect(to_matrix<T>(result), a.lazyProduct(b));
        simd::multiply_adjoint(left, left, result);
        expect(to_matrix<T>(result), a.adjoint().lazyProduct(a));
        simd::gram(left, result);
        expect(hermitian_matrix<T>(result), a.adjoint().lazyProduct(a));
        simd::column_dots(left, left, result);
        expect(to_matrix<double>(result), a.colwise().squaredNorm());
        simd::scaled_powers(left, factors, result);
        expect(to_matrix<double>(result), a.cwiseAbs2() * weights.asDiagonal());
        CPPUNIT_ASSERT_DOUBLES_EQUAL(weights.array().log().sum(),
                                     simd::sum_of_logs(factors), 1e-10);

        planar_matrix factor;
        simd::scatter(left, factors, factor);
        factor.add_to_diagonal(1);
        const matrix<T> definite =
            (a * weights.asDiagonal()).eval().lazyProduct(a.adjoint()) +
            matrix<T>::Identity(rows, rows);
        expect(hermitian_matrix<T>(factor), definite);
        CPPUNIT_ASSERT(simd::cholesky(factor));
        const matrix<T> upper =
            to_matrix<T>(factor).template triangularView<Eigen::Upper>();
        expect(upper.adjoint().lazyProduct(upper), definite);
        simd::solve_adjoint(factor, left, result);
        expect(upper.adjoint().lazyProduct(to_matrix<T>(result)), a);
        simd::solve(factor, left, left);
        expect(upper.lazyProduct(to_matrix<T>(left)), a);
    }

    template <class T>
    void match_eigen_at_every_size()
    {
        on_every_instruction_set([] {
            for (const index rows : { 1, 2, 3, 4, 7, 8, 9, 15, 21, 64 })
                for (const index cols : { 1, 2, 5, 8, 17, 64 })
                    check_size<T>(rows, cols);
            check_size<T>(3, 1031);
        });
    }

    void cholesky_refuses_what_is_not_definite()
    {
        on_every_instruction_set([] {
            for (const double corner : { -1.0, 0.0, std::nan("") }) {
                planar_matrix a;
                a.set_identity(11, true);
                a.re(9)[9] = corner;
                CPPUNIT_ASSERT(!simd::cholesky(a));
            }
        });
    }

    template <class T>
    static Eigen::VectorXd everything_computed_from(const matrix<T>& snapshots,
                                                    const matrix<T>& vectors)
    {
        anmf<T> detector(vectors, snapshots.cols());
        detector.train(snapshots);
        Eigen::VectorXd statistics(vectors.cols());
        detector.test(vectors.col(1), statistics);
        reconstruction<T> found;
        reconstructor<T>({ vectors, {}, 0, {} }, snapshots.cols())
            .reconstruct(snapshots, found);
        CPPUNIT_ASSERT(!found.sources.empty());

        Eigen::VectorXd results(2 * vectors.cols() + 1);
        results << statistics, detector.thresholds(), std::log(found.sources[0].power);
        return results;
    }

    template <class T>
    void results_agree_across_instruction_sets()
    {
        random_source random(5);
        for (const auto& [dim, count] :
             { std::pair(6, 70), std::pair(13, 21), std::pair(45, 19) }) {
            const matrix<T> vectors = random.gaussian_matrix<T>(dim, 30);
            const matrix<T> snapshots =
                random.gaussian_matrix<T>(dim, count) +
                10 * vectors.col(0).lazyProduct(random.gaussian_matrix<T>(1, count));
            const Eigen::VectorXd expected = everything_computed_from(snapshots, vectors);
            on_every_instruction_set([&] {
                CPPUNIT_ASSERT_LESS(
                    1e-9, relative_error(everything_computed_from(snapshots, vectors),
                                         expected));
            });
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(kernels_test);

} // namespace gr::clutter::core
