//! A link to one of a test's servers, which can be watched, cut, or made to fall silent.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use reqwest::Url;

pub struct Relay {
    /// The server's URL, with the relay's port.
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    requests: String,
    triggers: Vec<String>,
    is_cut: bool,
    /// Kept open even after their threads end, so that a silent one is never reset.
    clients: Vec<TcpStream>,
}

impl Relay {
    pub fn to(server_url: &str) -> Self {
        let mut url = Url::parse(server_url).unwrap();
        let server = SocketAddr::from(([127, 0, 0, 1], url.port().unwrap()));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let state = Arc::clone(&shared);
                std::thread::spawn(move || carry(client, server, &state));
            }
        });
        Self { url: url.as_str().trim_end_matches('/').to_owned(), state }
    }

    /// All that clients have sent so far.
    pub fn requests(&self) -> String {
        self.state().requests.clone()
    }

    /// The next connection to send `text` stays open, but carries neither it nor anything after.
    pub fn fall_silent_at(&self, text: &str) {
        self.state().triggers.push(text.to_owned());
    }

    pub fn has_fallen_silent(&self) -> bool {
        self.state().triggers.is_empty()
    }

    /// Closes every connection, now and until [`Self::mend`].
    pub fn cut(&self) {
        let mut state = self.state();
        state.is_cut = true;
        state.clients.drain(..).for_each(|client| drop(client.shutdown(Shutdown::Both)));
    }

    pub fn mend(&self) {
        self.state().is_cut = false;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn carry(mut client: TcpStream, server: SocketAddr, state: &Mutex<State>) -> io::Result<()> {
    match &mut *state.lock().unwrap() {
        State { is_cut: true, .. } => return Ok(()),
        state => state.clients.push(client.try_clone()?),
    }
    let mut server = TcpStream::connect(server)?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut answers, mut to_client) = (server.try_clone()?, client.try_clone()?);
    std::thread::spawn(move || io::copy(&mut answers, &mut to_client));
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = client.read(&mut buffer) {
        let (text, mut state) = (String::from_utf8_lossy(&buffer[..length]), state.lock().unwrap());
        state.requests.push_str(&text);
        if let Some(index) = state.triggers.iter().position(|trigger| text.contains(trigger)) {
            state.triggers.remove(index);
            break;
        }
        drop(state);
        server.write_all(&buffer[..length])?;
    }
    server.shutdown(Shutdown::Both)
}
