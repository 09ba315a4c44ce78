use hullcut_tests::desk::{Desk, Ended};

fn subcommands(desk: &Desk) -> Vec<String> {
    let help = desk.run("--help").ok();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = listed.map(|line| line.split_whitespace().next().unwrap().to_owned());
    let names: Vec<_> = names.filter(|name| name != "help").collect();
    assert!(names.contains(&"segment".to_owned()), "{help}");
    names
}

#[test]
fn every_command_shows_examples_and_no_secret() {
    let desk = Desk::empty();
    let secrets = ["HULLCUT_API_KEY", "HULLCUT_DATABASE_URL", "HULLCUT_S3_SECRET_ACCESS_KEY"];
    for name in subcommands(&desk) {
        let mut command = desk.command(&format!("{name} --help"));
        let help = Ended::of(command.envs(secrets.map(|variable| (variable, "swordfish")))).ok();
        let (_, examples) = help.split_once("Example").expect(&name);
        assert!(examples.contains(&format!("hullcut {name}")), "{help}");
        assert!(!help.contains("swordfish"), "{help}");
    }
}

#[test]
fn bash_completes_a_flag() {
    let desk = Desk::empty();
    let ask = "COMP_WORDS=(hullcut segment --key-v); COMP_CWORD=2
        _hullcut hullcut --key-v segment; echo \"${COMPREPLY[@]}\"";
    desk.write("complete.sh", desk.run("completions bash").ok() + ask);
    let answer = Ended::of(std::process::Command::new("bash").arg(desk.path("complete.sh"))).ok();
    assert_eq!(answer.trim(), "--key-views");
}

#[test]
fn bash_offers_only_the_commands_that_help_lists() {
    let desk = Desk::empty();
    let ask =
        "COMP_WORDS=(hullcut e); COMP_CWORD=1; _hullcut hullcut e hullcut; echo ${COMPREPLY[@]}";
    desk.write("complete.sh", desk.run("completions bash").ok() + ask);
    let answer = Ended::of(std::process::Command::new("bash").arg(desk.path("complete.sh"))).ok();
    assert_eq!(answer.trim(), "eval");
}
