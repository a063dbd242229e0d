use super::{ENCRYPTED, Servers};
use crate::migration::{chain, grid, kjb};
use crate::project::{Project, numbers};

fn login(rest: &str) -> String {
    format!("<servername>127.0.0.1</servername><serverport>${{sftp}}</serverport><username>ann</username>{rest}")
}

fn fetching() -> Servers {
    let get = format!(
        r"<password>{ENCRYPTED}</password><sftpdirectory>/out</sftpdirectory><wildcard>.*\.csv</wildcard>
          <targetdirectory>in</targetdirectory><createtargetfolder>Y</createtargetfolder><remove>Y</remove>"
    );
    let project = Project::new().file("remote/out/a.csv", numbers(0..300_000)).file("remote/out/b.txt", "b");
    Servers::of(project.file("j.kjb", kjb("", &[("get", "SFTP", login(&get))])))
}

#[test]
fn matching_files_are_fetched_and_then_removed() {
    let servers = fetching();
    servers.samovar(&["run", "j.kjb", "-p", "SFTP_KNOWN_HOSTS=known_hosts"]).succeeded();
    assert!(servers.project.read("in/a.csv") == numbers(0..300_000));
    assert_eq!(
        ["in/b.txt", "remote/out/a.csv", "remote/out/b.txt"].map(|it| servers.project.path(it).exists()),
        [false, false, true]
    );
}

#[test]
fn a_server_whose_key_is_unknown_or_another_gets_no_password() {
    let servers = fetching();
    servers.samovar(&["run", "j.kjb"]).failed_with(&["SHA256:", ".ssh/known_hosts", "ssh-keyscan"]);
    servers
        .samovar(&["run", "j.kjb", "-p", "SFTP_KNOWN_HOSTS=other_hosts"])
        .failed_with(&["not the one in other_hosts"]);
    assert!(servers.noted("logins").is_empty());
}

#[test]
fn files_are_sent_with_a_key_over_older_ones_and_then_moved() {
    let put = "<usekeyfilename>Y</usekeyfilename><keyfilename>user.key</keyfilename><localdirectory>out</localdirectory>
               <sftpdirectory>/${folder}</sftpdirectory><createRemoteFolder>Y</createRemoteFolder><aftersftpput>move</aftersftpput>
               <destinationfolder>sent</destinationfolder><createdestinationfolder>Y</createdestinationfolder>";
    let project = Project::new().file("out/a.csv", numbers(0..300_000)).file("remote/in/a.csv", "old");
    let servers = Servers::of(project.file("j.kjb", kjb("", &[("put", "SFTPPUT", login(put))])));
    let run = |folder| servers.samovar(&["run", "j.kjb", "-p", "SFTP_KNOWN_HOSTS=known_hosts", "-p", folder]);
    run("folder=in/a.csv/below").failed_with(&["cannot make the folder"]);
    run("folder=in").succeeded();
    assert!(["remote/in/a.csv", "sent/a.csv"].iter().all(|path| servers.project.read(path) == numbers(0..300_000)));
    assert_eq!(["remote/in", "out"].map(|folder| servers.project.path(folder).read_dir().unwrap().count()), [1, 0]);
}

#[test]
fn the_step_deletes_what_it_has_sent_only_if_the_run_succeeds() {
    let put = format!(
        "<password>{ENCRYPTED}</password><sourceFileFieldName>file</sourceFileFieldName><aftersftpput>delete</aftersftpput>
         <remoteDirectoryFieldName>folder</remoteDirectoryFieldName><createRemoteFolder>Y</createRemoteFolder>"
    );
    let steps = [grid(&["file", "folder"], &[&["a.txt", "x/y"], &["b.txt", "z"]]), ("put", "SFTPPut", login(&put))];
    let servers = Servers::of(Project::new().file("t.ktr", chain("", &steps)).file("a.txt", "a"));
    let run = || servers.samovar(&["run", "t.ktr", "-p", "SFTP_KNOWN_HOSTS=known_hosts"]);
    run().failed_with(&["b.txt"]);
    std::fs::copy(servers.project.path("a.txt"), servers.project.path("b.txt")).unwrap();
    run().succeeded();
    assert_eq!(["remote/x/y/a.txt", "remote/z/b.txt"].map(|path| servers.project.read(path)), ["a", "a"]);
    assert!(!servers.project.path("a.txt").exists());
}
