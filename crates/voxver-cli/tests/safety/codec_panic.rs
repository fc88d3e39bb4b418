//! A panic in a codec is reported as an invalid file, without the panic message.

use crate::workspace::Workspace;

#[test]
fn codec_panic_prints_only_the_error() {
    let workspace = Workspace::new();
    workspace.copy_fixture("audio/vorbis.webm", "damaged.webm");
    let mut file = workspace.read("damaged.webm");
    // Two points of a floor curve fall on one frequency, and symphonia divides by their distance.
    file[3_553] = 0x80;
    workspace.write("damaged.webm", file);

    let stderr = workspace.run("features damaged.webm --kind mfcc --out out.npy", 2).stderr;
    assert!(stderr.contains("damaged.webm: the file is too damaged to decode"), "{stderr}");
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
}
