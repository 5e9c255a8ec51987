//! Settings that are valid, but do not affect a protocol as a user would expect.

use skyhop_routing::Registry;

use crate::Scenario;

impl Scenario {
    /// Returns the warnings about running `protocols`, which may include ns-3's own.
    pub fn list_warnings(&self, protocols: &[&str], registry: &Registry) -> Vec<String> {
        let join_names = |is_selected: &dyn Fn(&str) -> bool| {
            let names: Vec<_> = protocols
                .iter()
                .copied()
                .filter(|name| is_selected(name))
                .collect();
            (!names.is_empty()).then(|| names.join(", "))
        };
        let mut warnings = Vec::new();
        if self.routing.hold > 0.0
            && let Some(names) = join_names(&|name| registry.find(name).is_err())
        {
            warnings.push(format!(
                "`routing.hold` has no effect on {names}: ns-3's own protocols keep packets by \
                 their own rules, though packets count as reachable for that long"
            ));
        }
        if self.groups.iter().all(|group| group.energy.is_none())
            && let Some(names) =
                join_names(&|name| registry.find(name).is_ok_and(|entry| entry.is_energy_aware))
        {
            warnings.push(format!(
                "no node has a battery, so the energy term of {names} is the same for every next \
                 hop; set `energy` in a [[nodes]] group to give it an effect"
            ));
        }
        warnings
    }
}
