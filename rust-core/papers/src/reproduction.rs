//! Running a paper's experiments as studies, and writing its report.

use std::collections::BTreeSet;

use skyhop_routing::Registry;
use skyhop_scenario::{Document, Routing, ScenarioError};
use skyhop_study::report::{Page, add_failures, agreement};
use skyhop_study::{OutputDirectory, Plan, Result, Results, Runner, StudyError, tables};

use crate::figures;
use crate::paper::Paper;
use crate::verdict::{Finding, RULE, add_claims, tally, write_claims};

/// A paper whose experiments have been run.
pub struct Reproduction<'a> {
    pub(crate) paper: &'a Paper,
    output_directory: &'a OutputDirectory,
    /// For each experiment, its runs or why there are none.
    pub(crate) studies: Vec<std::result::Result<Results, String>>,
    /// The verdicts. More may be added before they are published.
    pub findings: Vec<Finding>,
}

/// Checks that each name in `requested` is among a paper's experiments.
///
/// # Errors
/// Names the first unknown experiment.
pub fn check_names(requested: &[String], experiments: &[&str]) -> Result<()> {
    match requested
        .iter()
        .find(|name| !experiments.contains(&name.as_str()))
    {
        Some(unknown) => Err(StudyError::Rejected(format!(
            "there is no experiment `{unknown}`; the paper has {}",
            experiments.join(", ")
        ))),
        None => Ok(()),
    }
}

impl Paper {
    /// Returns the names of the paper's experiments.
    pub fn experiment_names(&self) -> Vec<&str> {
        self.experiments.iter().map(|e| e.name.as_str()).collect()
    }

    /// Rejects an override for a parameter of a protocol that is in no experiment.
    fn check_overrides_have_effect(
        &self,
        overrides: &[(String, String)],
        registry: &Registry,
    ) -> Result<()> {
        let mut plans = Vec::new();
        for experiment in &self.experiments {
            let mut source = self.create_study_source(experiment);
            source.overrides.extend_from_slice(overrides);
            let document = Document::parse(source).map_err(remove_line_number)?;
            plans.push(
                Plan::read(&document)
                    .map_err(|error| remove_line_number(document.locate_error(error)))?,
            );
        }
        let protocols = BTreeSet::from_iter(plans.iter().flat_map(Plan::list_protocols));
        let protocols = Vec::from_iter(protocols);
        overrides.iter().try_for_each(|(key, _)| {
            let checked = Routing::check_effect(key, &protocols, registry);
            checked.map_err(|error| StudyError::Rejected(format!("--set {key}: {}", error.message)))
        })
    }

    /// Runs each experiment as a study in `studies/NAME` of `output_directory`, with `overrides`
    /// applied, and judges the claims. If `selected_experiments` is not empty, the others are not run,
    /// and are judged on their stored runs if those are complete.
    ///
    /// # Errors
    /// If a study cannot be run.
    pub fn reproduce<'a>(
        &'a self,
        runner: &Runner<'_>,
        overrides: &[(String, String)],
        selected_experiments: &[String],
        output_directory: &'a OutputDirectory,
    ) -> Result<Reproduction<'a>> {
        check_names(selected_experiments, &self.experiment_names())?;
        self.check_overrides_have_effect(overrides, runner.registry)?;
        let mut reproduction = Reproduction {
            paper: self,
            output_directory,
            studies: Vec::new(),
            findings: Vec::new(),
        };
        // Stored experiments are opened first, so that a mismatch is reported before any run.
        let mut pending = Vec::new();
        for (index, experiment) in self.experiments.iter().enumerate() {
            let runner = Runner {
                engine: experiment.engine.unwrap_or(runner.engine),
                cross_check: if experiment.cross_check {
                    runner.cross_check
                } else {
                    0
                },
                ..runner.clone()
            };
            let mut source = self.create_study_source(experiment);
            source.overrides.extend_from_slice(overrides);
            let study_directory = output_directory
                .path()
                .join("studies")
                .join(&experiment.name);
            let skip_reason = match experiment.engine.map(|engine| engine.check_installed()) {
                Some(Err(error)) => error.to_string(),
                _ if selected_experiments.is_empty()
                    || selected_experiments.contains(&experiment.name) =>
                {
                    pending.push((index, runner, source, study_directory));
                    reproduction.studies.push(Err("it is pending".into()));
                    continue;
                }
                _ => "it was not asked for".into(),
            };
            let stored = runner.open_stored_results(source, &study_directory);
            reproduction
                .studies
                .push(match stored.map_err(remove_line_number)? {
                    Some(results)
                        if results.count_complete_seeds() == results.plan().seed_count() =>
                    {
                        Ok(results)
                    }
                    Some(_) => Err(format!("its stored runs are incomplete, and {skip_reason}")),
                    None => Err(skip_reason),
                });
        }
        for (index, runner, source, study_directory) in pending {
            let study = runner
                .run(source, &study_directory)
                .map_err(remove_line_number)?;
            study.write_outputs()?;
            reproduction.studies[index] = Ok(study.results);
        }
        for experiment in &self.experiments {
            for claim in experiment.expand_claims().map_err(StudyError::Rejected)? {
                let finding = reproduction.judge_claim(&claim)?;
                reproduction.findings.push(finding);
            }
        }
        Ok(reproduction)
    }
}

/// Removes the line number, which refers to the generated study file rather than the paper file.
fn remove_line_number(error: impl Into<StudyError>) -> StudyError {
    match error.into() {
        StudyError::Scenario(error) => ScenarioError {
            line: None,
            ..error
        }
        .into(),
        other => other,
    }
}

impl Reproduction<'_> {
    /// Returns the name and results of each experiment that was run.
    pub fn studies(&self) -> Vec<(&str, &Results)> {
        let studies = self.paper.experiments.iter().zip(&self.studies);
        let run =
            studies.filter_map(|(e, results)| Some((e.name.as_str(), results.as_ref().ok()?)));
        run.collect()
    }

    /// Returns the results of the experiment called `name`, if it was run.
    pub fn results(&self, name: &str) -> Option<&Results> {
        self.studies()
            .into_iter()
            .find(|(experiment_name, _)| *experiment_name == name)
            .unzip()
            .1
    }

    /// Writes `claims.csv`, `runs.csv`, `summary.csv` and `report.html`, to which `extend_page` appends.
    ///
    /// # Errors
    /// If `extend_page` fails or a file cannot be written.
    pub fn publish(&self, extend_page: impl FnOnce(&mut Page<'_>) -> Result<()>) -> Result<()> {
        write_claims(self.output_directory, &self.findings)?;
        tables::write(self.output_directory, &self.studies())?;
        let mut page = Page::new(self.output_directory, &self.paper.title);
        page.paragraph(&self.paper.note);
        page.links(&["claims.csv", "runs.csv", "summary.csv"]);
        let (header, rows) = tally(&self.findings);
        page.table(&header, rows);
        page.paragraph(RULE);
        for (experiment, results) in self.paper.experiments.iter().zip(&self.studies) {
            let name = &experiment.name;
            page.heading(&format!("{} ({name})", experiment.title));
            page.paragraph(&experiment.note);
            match results {
                Err(message) => page.paragraph(&format!("Not run: {message}.")),
                Ok(results) => {
                    let (seeds, engine) =
                        (results.plan().seed_count(), &results.manifest().backend);
                    page.paragraph(&format!("Seeds: {seeds}. Engine: {engine}."));
                    page.links(&[&format!("studies/{name}/report.html")]);
                    figures::add_figures(&mut page, self.paper, experiment, results)?;
                }
            }
            add_claims(&mut page, self.findings.iter().filter(|f| f.study == *name));
            if let Ok(results) = results {
                add_failures(&mut page, results)?;
                agreement::add_section(&mut page, results, &format!("{name}-cross-check"))?;
            }
        }
        extend_page(&mut page)?;
        page.finish()
    }
}
