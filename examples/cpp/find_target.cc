// SPDX-License-Identifier: GPL-3.0-or-later

// Finds a weak signal beside a jammer with the core library alone, without GNU Radio.

#include <gnuradio/clutter/core/anmf.h>

#include <iostream>
#include <random>

namespace core = gr::clutter::core;
using matrix = core::matrix<core::complex>;

constexpr core::index elements = 8;
constexpr core::index training_snapshots = 64;

//! What a line array sees of a plane wave, in cycles from one element to the next.
matrix tone(double frequency)
{
    return matrix::NullaryExpr(elements, 1, [=](core::index element) {
        return std::polar(1.0, 2 * double(EIGEN_PI) * frequency * double(element));
    });
}

int main()
{
    std::mt19937 engine(1);
    std::normal_distribution<double> normal;
    const auto draw = [&] { return core::complex{ normal(engine), normal(engine) }; };

    // Snapshots and steering vectors are columns.
    matrix snapshots = matrix::NullaryExpr(elements, training_snapshots + 1, draw);
    for (auto snapshot : snapshots.colwise())
        snapshot += 100.0 * draw() * tone(-0.25);
    matrix steering(elements, 3);
    steering << tone(0), tone(0.15), tone(0.3);
    snapshots.rightCols(1) += 5.0 * steering.col(1);

    core::anmf<core::complex> detector(steering, training_snapshots);
    detector.train(snapshots.leftCols(training_snapshots));
    Eigen::MatrixXd statistics(steering.cols(), 1);
    detector.test(snapshots.rightCols(1), statistics);

    for (core::index id = 0; id < steering.cols(); ++id) {
        if (statistics(id) > detector.thresholds()[id])
            std::cout << "target on steering vector " << id << '\n';
    }
}
