//! The page, the plots, and the tables in human-readable formats.

use std::collections::BTreeMap;
use std::fs;

use approx::assert_abs_diff_eq;
use roxmltree::{Document, Node};

use crate::scratch::{TestWorkspace, assert_contains_all, parse_column};

const NAMES: [&str; 3] = ["<b>x</b>", "=1+1", "a_b&c"];
const SYNTHETIC_DATA: &str = "
    data.synthetic = { speakers = 6, utterances = 6, seconds = 1.0 }
    protocol.enroll_files = 2
";
const SIMULATION: &str = "
    systems.formant = {}
    data.simulation = { speakers = 6, patterns = 40 }
    protocol.enroll_files = 12
";

/// Runs `config` just as it is, and returns what is printed.
fn run_experiment(scratch: &TestWorkspace, config: &str) -> String {
    scratch.write("x.toml", config);
    scratch.run_command(&["run", "x.toml"], 0).0
}

/// The text of each file in one of the run's directories, by name.
fn read_files(scratch: &TestWorkspace, directory: &str) -> BTreeMap<String, String> {
    let entries = fs::read_dir(scratch.path("runs/x").join(directory)).unwrap().map(Result::unwrap);
    let read_entry = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    };
    entries.map(read_entry).collect()
}

/// The text elements of a plot. It must be well-formed XML.
fn read_svg_texts(svg: &str) -> Vec<String> {
    let svg = Document::parse(svg).unwrap();
    let texts = svg.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().trim().to_owned()).collect()
}

#[test]
fn names_are_escaped_in_every_format() {
    let scratch = TestWorkspace::new();
    let mut manifest = "path,speaker\n".to_owned();
    for (voice, name) in (0..).zip(NAMES.iter().chain(&["d", "e", "f"])) {
        for take in 0..3 {
            scratch.write_speech(&format!("{voice}-{take}.wav"), voice, take, 1.0);
            manifest += &format!("{voice}-{take}.wav,{name}\n");
        }
    }
    scratch.write("speech.csv", manifest);
    let table = scratch.run(
        r#"
        title = "<b>x</b></title>"
        data.corpus = "speech.csv"
        protocol.enroll_files = 1
        report.name_column = "<b>x</b>."
        [systems]
        "<b>x</b>" = { base = "gsm" }
        "=1+1" = { base = "gsm" }
        "a_b&c" = { base = "conventional" }
        "[|\\$%#{~^\u0007\n]" = { base = "conventional" }
        "#,
    );

    let page = scratch.read("runs/x/report.html");
    assert!(!page.contains("<b>") && !page.contains("b&c"));
    assert_contains_all(&page, &["<h1>&lt;b&gt;x&lt;/b&gt;&lt;/title&gt;</h1>"]);
    for name in ["&lt;b&gt;x&lt;/b&gt;", "=1+1", "a_b&amp;c"] {
        let (system, speaker) = (format!("<tr><td>{name}<"), format!("speaker</td><td>{name}<"));
        assert_contains_all(&page, &[&system, &speaker]);
    }

    let plots = read_files(&scratch, "plots");
    for (number, name) in (1..).zip(NAMES) {
        assert!(
            read_svg_texts(&plots["det.svg"]).iter().any(|text| text.starts_with(name)),
            "{name}"
        );
        assert_eq!(read_svg_texts(&plots[&format!("scores-{number:02}.svg")])[0], name);
    }

    let breakdown = scratch.read_table("runs/x/tables/breakdown.csv");
    for (row, name) in table.iter().zip(["<b>x</b>", "'=1+1", "a_b&c"]) {
        assert_eq!(row["<b>x</b>."], name);
        assert!(breakdown.iter().any(|row| row["group"] == name), "{name}");
    }

    let tables = read_files(&scratch, "tables");
    let markdown = [r"\<b\>x\</b\>", "=1+1", r"a\_b\&c", r"\[\|\\\$%#{\~^  \]"];
    let latex = [
        r"\textless{}b\textgreater{}x\textless{}/b\textgreater{}",
        "=1+1",
        r"a\_b\&c",
        r"{[}\textbar{}\textbackslash{}\$\%\#\{\textasciitilde{}\textasciicircum{}  ]",
    ];
    for name in ["table", "differences"] {
        assert_contains_all(&tables[&format!("{name}.md")], &markdown);
        assert_contains_all(&tables[&format!("{name}.tex")], &latex);
    }
}

#[test]
fn det_plot_has_probit_axes_and_eer_marker() {
    let scratch = TestWorkspace::new();
    let table = scratch.run(&format!("{SYNTHETIC_DATA}systems.conventional = {{}}"));
    let svg = scratch.read("runs/x/plots/det.svg");
    let svg = Document::parse(&svg).unwrap();

    // Tick labels are centred under the horizontal axis, and end beside the vertical one.
    for (anchor, coordinate, index) in [("middle", "x", 0), ("end", "y", 1)] {
        let find_tick_position = |percent: f64| -> f64 {
            let is_tick = |node: &Node<'_, '_>| {
                node.attribute("text-anchor") == Some(anchor)
                    && node.text().unwrap().trim().parse() == Ok(percent)
            };
            svg.descendants().find(is_tick).unwrap().attribute(coordinate).unwrap().parse().unwrap()
        };
        // The quantiles are from tables. Positions are rounded to a 3,600th of an axis that is
        // under 6 deviations long, and three of them enter each figure.
        let epsilon = 0.005;
        let unit = (find_tick_position(40.0) - find_tick_position(1.0)) / (-0.2533 - -2.3263);
        let compute_quantile =
            |position: f64| -2.3263 + (position - find_tick_position(1.0)) / unit;
        for (percent, expected) in [(5.0, -1.6449), (10.0, -1.2816), (20.0, -0.8416)] {
            assert_abs_diff_eq!(
                compute_quantile(find_tick_position(percent)),
                expected,
                epsilon = epsilon
            );
        }

        let marker = svg.descendants().find(|node| node.has_tag_name("polygon")).unwrap();
        let corners = marker.attribute("points").unwrap().split_whitespace();
        let corners: Vec<f64> =
            corners.map(|corner| corner.split(',').nth(index).unwrap().parse().unwrap()).collect();
        let centre = compute_quantile(corners.iter().sum::<f64>() / corners.len() as f64);
        // The normal density, integrated by the midpoint rule. It is below 1, so errors shrink.
        let compute_density = |z: f64| (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
        let rate: f64 =
            (0..1000).map(|i| 0.01 * compute_density(centre - 0.01 * (f64::from(i) + 0.5))).sum();
        assert_abs_diff_eq!(rate, parse_column(&table, "eer")[0] / 100.0, epsilon = epsilon);
    }
}

#[test]
fn report_page_embeds_plots_of_each_experiment_kind() {
    let growth_config = format!(
        "{SYNTHETIC_DATA}systems.gsm.model.components = 4\ngrowth = {{ start = 2, measure_every = 2 }}"
    );
    let sweep = format!("{SIMULATION}sweep.reference.construction = ['plain', 'verified']");
    for (config, file, titles) in [
        (growth_config, "eer-by-enrolled.svg", ["Speakers enrolled", "EER (%)"]),
        (sweep, "min_dcf-by-reference-construction.svg", ["verified", "minDCF"]),
        (
            format!("{SIMULATION}[attempts]"),
            "fr-over-time.svg",
            ["Attempts by each speaker", "False rejections (%)"],
        ),
    ] {
        let scratch = TestWorkspace::new();
        run_experiment(&scratch, &config);
        let (plots, page) = (read_files(&scratch, "plots"), scratch.read("runs/x/report.html"));
        assert_contains_all(&read_svg_texts(&plots[file]).join("\n"), &titles);
        assert!(plots.values().all(|svg| !read_svg_texts(svg).is_empty() && page.contains(svg)));
        assert_contains_all(&page, &["<figure><svg ", "</figcaption></figure>"]);
        // Nor can plots clash, as none has an id to refer to.
        for reference in ["<script", " src=", "href=", "url(", " id="] {
            assert!(!page.contains(reference), "{reference}");
        }
    }
}

#[test]
fn timings_appear_only_in_page_and_timings_csv() {
    let scratch = TestWorkspace::new();
    scratch.run(&format!(
        "{SYNTHETIC_DATA}systems.gsm = {{}}
        report.metrics = ['eer', 'verify_ms']
        sweep.protocol.test_seconds = [0.5, 1.0]"
    ));
    assert_contains_all(&scratch.read("runs/x/report.html"), &["verify_ms", "Time to verify (ms)"]);
    let files = [read_files(&scratch, "plots"), read_files(&scratch, "tables")];
    assert!(files[0].contains_key("eer-by-protocol-test-seconds.svg"));
    for (name, text) in files.iter().flatten() {
        assert!(!text.contains("verify"), "{name}");
    }
}

#[test]
fn published_values_align_and_table_fits_terminal() {
    let scratch = TestWorkspace::new();
    let print_metrics = |metrics: &str| {
        let system = "[systems.gsm]\nmodel.components = 4\npublished.eer = 7.8";
        run_experiment(&scratch, &format!("{SYNTHETIC_DATA}report.metrics = [{metrics}]\n{system}"))
    };
    let find_line = |text: &str, start: &str| {
        text.lines().find(|line| line.trim_start().starts_with(start)).unwrap().to_owned()
    };

    let narrow_table = print_metrics("'eer'");
    assert_contains_all(&find_line(&narrow_table, "(published)"), &[" 7.80 "]);
    assert_eq!(
        find_line(&narrow_table, "gsm").find('.'),
        find_line(&narrow_table, "(published)").find('.')
    );

    let wide_table =
        print_metrics("'eer', 'min_dcf', 'cllr', 'target_mean', 'target_sd', 'impostor_mean'");
    assert_contains_all(&find_line(&wide_table, "eer %"), &[" 7.80 "]);
    assert!(find_line(&wide_table, "impostor_mean").len() <= 80);
}

#[test]
fn long_sweep_writes_every_plot_and_bounded_page() {
    let scratch = TestWorkspace::new();
    let sizes: Vec<usize> = (4..104).collect();
    run_experiment(
        &scratch,
        &format!("{SIMULATION}report.resamples = 0\nsweep.data.simulation.parameters = {sizes:?}"),
    );
    let plots = read_files(&scratch, "plots");
    let count_curves = |(name, svg): (&String, &String)| match name.starts_with("det-") {
        true => read_svg_texts(svg).iter().filter(|text| text.contains("(EER ")).count(),
        false => 0,
    };
    assert_eq!(plots.iter().map(count_curves).sum::<usize>(), 100);
    assert!(plots.contains_key("scores-100.svg"));
    assert_contains_all(&scratch.read("runs/x/report.html"), &["Another 70 are in <code>plots/"]);
    assert_contains_all(&scratch.read("runs/x/tables/table.tex"), &[r"\begin{longtable}"]);
}
