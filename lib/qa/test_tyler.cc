// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tyler/shrinkage_rules.h"
#include "core/tyler/tyler_estimator.h"
#include "qa/support.h"

namespace gr::clutter::core {

namespace {

//! Values from an independent NumPy implementation, on data that a formula defines.
struct test_vector {
    index dim;
    index count;
    // At a shrinkage of 0.3:
    double trace;
    double leave_one_out_loss;
    double max_pd_objective;
    // The shrinkages that the rules choose:
    double cwh;
    double shape;
    double leave_one_out;
};

template <class T>
matrix<T> example_data(index dim, index count)
{
    return matrix<T>::NullaryExpr(dim, count, [](index row, index col) {
        const auto i = double(row + 1);
        const auto j = double(col + 1);
        const complex value =
            std::polar(1.0, 0.7 * i * j * j + 0.3 * i * i * j) + std::polar(2.0, j);
        if constexpr (is_complex<T>)
            return value;
        else
            return value.real();
    });
}

template <class T>
void check(const test_vector& expected)
{
    planar_matrix steering;
    load(Eigen::ArrayXd::LinSpaced(expected.dim, 0, double(expected.dim - 1))
             .cos()
             .matrix()
             .cast<T>(),
         steering);
    tyler_estimator estimator;
    estimator.load<T>(example_data<T>(expected.dim, expected.count));
    const auto chosen_by = [&](const char* rule) {
        return estimator.fit({ rule, 1e-9 }, steering).shrinkage;
    };
    CPPUNIT_ASSERT_DOUBLES_EQUAL(expected.cwh, chosen_by("cwh"), 1e-6);
    CPPUNIT_ASSERT_DOUBLES_EQUAL(expected.shape, chosen_by("shape"), 1e-6);
    CPPUNIT_ASSERT_DOUBLES_EQUAL(expected.leave_one_out, chosen_by("auto"), 1e-6);

    CPPUNIT_ASSERT_EQUAL(status_flags(0), estimator.fit({ 0.3, 1e-10 }, steering).status);
    tyler_solver& solver = estimator.solver();
    planar_matrix scratch;
    CPPUNIT_ASSERT_DOUBLES_EQUAL(
        expected.trace, double(expected.dim) + values(solver.weights()).sum(), 1e-6);
    CPPUNIT_ASSERT_DOUBLES_EQUAL(
        expected.leave_one_out_loss,
        leave_one_out_loss(solver, estimator.correlation(), scratch), 1e-6);
    scatter_inverse inverse;
    scatter_inverse::filter_bank bank;
    inverse.assign(solver);
    inverse.design(steering, bank);
    CPPUNIT_ASSERT_DOUBLES_EQUAL(expected.max_pd_objective, estimated_sinr(solver, bank),
                                 1e-6);
}

} // namespace

class tyler_test : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(tyler_test);
    CPPUNIT_TEST(reproduces_the_test_vectors);
    CPPUNIT_TEST(oversampling_is_noticed_and_independence_is_not);
    CPPUNIT_TEST_SUITE_END();

    void reproduces_the_test_vectors()
    {
        on_every_instruction_set([] {
            check<complex>(
                { 6, 4, 50.657344, -3.616717, 26.021192, 0.245738, 0.912329, 0.483845 });
            check<double>(
                { 6, 4, 61.748090, -4.555994, 32.438374, 0.327716, 0.868944, 0.409759 });
            check<complex>(
                { 4, 9, 54.376120, -3.209920, 9.282613, 0.131070, 0.764508, 0.271655 });
            check<double>(
                { 4, 9, 60.801478, -3.148424, 16.090966, 0.196075, 0.769623, 0.225817 });
        });
    }

    void oversampling_is_noticed_and_independence_is_not()
    {
        for (const auto& [dim, count] : { std::pair(8, 64), std::pair(150, 131) }) {
            matrix<complex> snapshots =
                random_source(3).gaussian_matrix<complex>(dim, count);
            tyler_estimator estimator;
            for (const bool oversampled : { false, true }) {
                for (index k = 1; oversampled && k < count; ++k)
                    snapshots.col(k) += std::polar(0.8, 1.0) * snapshots.col(k - 1);
                estimator.load<complex>(snapshots);
                estimator.fit({ 0.5, 1e-9 }, {});
                CPPUNIT_ASSERT_EQUAL(oversampled, estimator.correlation().matters());
                // A rotation in time moves leverage between the terms, but keeps its sum.
                const double total =
                    values(estimator.correlation().leverages(estimator.solver())).sum();
                CPPUNIT_ASSERT_DOUBLES_EQUAL(0.5 * std::min(dim, count), total, 1e-6);
            }
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(tyler_test);

} // namespace gr::clutter::core
