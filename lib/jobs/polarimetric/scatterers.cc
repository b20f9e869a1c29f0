// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/polarimetric.h>

#include "core/support/require.h"

namespace gr::clutter::polarimetric {

matrix<complex> krogager_atoms()
{
    const complex j(0, 1);
    matrix<complex> atoms(polarisations, scatterers);
    atoms.col(0) << 1, 0, 0, 1;
    atoms.col(1) << 1, j, j, -1;
    atoms.col(2) << 1, -j, -j, -1;
    // Twice 0, 15, .. 75 degrees, written out so that the zeros are exact.
    const double root = std::sqrt(0.75);
    const std::array<double, 6> cosines = { 1, root, 0.5, 0, -0.5, -root };
    const std::array<double, 6> sines = { 0, 0.5, root, 1, root, 0.5 };
    for (std::size_t i = 0; i < cosines.size(); ++i)
        atoms.col(3 + static_cast<index>(i)) << cosines[i], sines[i], sines[i],
            -cosines[i];
    return atoms.colwise().normalized();
}

index scatterer_named(const std::string& name)
{
    const auto* found = std::find(scatterer_names.begin(), scatterer_names.end(), name);
    require(found != scatterer_names.end(), "a scatterer", std::quoted(name),
            "sphere, helix_left, helix_right, or diplane_0, diplane_15 .. diplane_75");
    return found - scatterer_names.begin();
}

clutter_model clutter_model_named(const std::string& name)
{
    return choice_named<clutter_model>("model", name, { "local", "shared" });
}

} // namespace gr::clutter::polarimetric
