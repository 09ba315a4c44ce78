//! The Compose file's services, with each host name, port and volume replaced by a local one.

use std::fs;
use std::net::SocketAddr;
use std::process::{Command, Stdio};

use hullcut_postgres::{Cluster, Durability};
use hullcut_tests::desk::{Desk, Ended};
use hullcut_tests::{Client, Service, checkout, free_address, hullcut, wait_until};
use yaml_rust2::Yaml;

use crate::{Variables, check_known, pairs, rendered, text, texts};

/// Fields are dropped in order, so the services stop before what they use.
pub(crate) struct Compose {
    pub(crate) client: Client,
    pub(crate) api_address: SocketAddr,
    pub(crate) worker_addresses: Vec<SocketAddr>,
    _services: Vec<Service>,
    garage: Service,
    _postgres: Cluster,
    pub(crate) desk: Desk,
}

#[derive(Clone)]
struct Translation {
    services: Yaml,
    replacements: Vec<(String, String)>,
}

impl Compose {
    pub(crate) fn up() -> Self {
        let desk = Desk::with_capture();
        let postgres = Cluster::start(&desk.path("postgres"), Durability::Disposable).unwrap();
        let services = rendered("compose")[0]["services"].clone();
        let [user, password] = ["POSTGRES_USER", "POSTGRES_PASSWORD"]
            .map(|name| text(&services["postgres"]["environment"][name]));
        // The image names its database after its user.
        let database_url = format!("postgres://{user}:{password}@postgres:5432/{user}");
        let mut local =
            Translation { services, replacements: vec![(database_url, postgres.url())] };
        local.replacements.push(("/scratch".into(), desk.path("scratch").display().to_string()));
        local.move_port(&["garage", "0.0.0.0", "127.0.0.1"], 3900);
        local.move_port(&["127.0.0.1"], 3901);
        let api_address = local.move_port(&["0.0.0.0", "127.0.0.1"], 8080);

        // Twice, as after a restart: what exists already must be no obstacle.
        local.start_garage(&desk).terminate();
        let garage = local.start_garage(&desk);
        for step in ["migrate", "first-project", "first-key"].repeat(2) {
            Ended::of(&mut local.hullcut(step)).ok();
        }

        let mut services = vec![local.start("api")];
        let mut worker_addresses = Vec::new();
        for _ in 0..local.services["worker"]["deploy"]["replicas"].as_i64().unwrap() {
            let mut replica = local.clone();
            worker_addresses.push(replica.move_port(&["0.0.0.0", "127.0.0.1"], 9100));
            services.push(replica.start("worker"));
        }
        let key = text(&local.services["first-key"]["environment"]["HULLCUT_GIVEN_KEY"]);
        let client = Client::new(&format!("http://{api_address}"), &key);
        Self {
            client,
            api_address,
            worker_addresses,
            _services: services,
            garage,
            _postgres: postgres,
            desk,
        }
    }
}

impl Drop for Compose {
    /// A kill would end the script and leave its server running.
    fn drop(&mut self) {
        self.garage.terminate();
    }
}

impl Translation {
    fn move_port(&mut self, hosts: &[&str], port: u16) -> SocketAddr {
        let address = free_address();
        let moves = hosts.iter().map(|host| (format!("{host}:{port}"), address.to_string()));
        self.replacements.extend(moves);
        address
    }

    fn apply(&self, text: &str) -> String {
        self.replacements.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
    }

    fn variables(&self, service: &str) -> Variables {
        let given = pairs(&self.services[service]["environment"]).into_iter();
        given.map(|(name, value)| (name, self.apply(&value))).collect()
    }

    fn hullcut(&self, service: &str) -> Command {
        let variables = self.variables(service);
        check_known(&variables);
        for (name, value) in &variables {
            let is_remote = value.contains("://") && !value.starts_with("s3://");
            assert!(!is_remote || value.contains("127.0.0.1:"), "{name} names an unknown host");
        }
        let mut command = hullcut();
        command.args(texts(&self.services[service]["command"])).envs(variables);
        command
    }

    fn start(&self, service: &str) -> Service {
        let process = Service::start(&mut self.hullcut(service));
        self.wait_until_healthy(service, &[]);
        process
    }

    fn start_garage(&self, desk: &Desk) -> Service {
        let config = fs::read_to_string(checkout("deploy/compose/garage/garage.toml")).unwrap();
        let folder = format!("_dir = \"{}/", desk.path("garage").display());
        desk.write("garage/garage.toml", self.apply(&config).replace("_dir = \"", &folder));
        let mut variables = self.variables("garage");
        let config_path = desk.path("garage/garage.toml").display().to_string();
        variables.push(("GARAGE_CONFIG_FILE".into(), config_path));
        let mut script = Command::new(checkout("deploy/compose/garage/start.sh"));
        let process = Service::start(script.envs(variables.clone()).stdout(Stdio::null()));
        self.wait_until_healthy("garage", &variables);
        process
    }

    fn wait_until_healthy(&self, service: &str, variables: &[(String, String)]) {
        let test = texts(&self.services[service]["healthcheck"]["test"]);
        let mut check = Command::new(&test[1]);
        check.args(test[2..].iter().map(|word| self.apply(word))).envs(variables.to_vec());
        let is_healthy = || check.output().unwrap().status.success();
        wait_until(&format!("{service} to be healthy"), is_healthy);
    }
}
