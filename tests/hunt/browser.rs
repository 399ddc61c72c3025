//! `index.html`, as a browser shows it.

use std::fs;

use crate::support::Place;

/// Added to a copy of the page. It uses the filters as a reader does, and leaves what it saw as the whole document.
const READER: &str = r#"<script>addEventListener("load", () => {
  const seen = [], note = (what, value) => seen.push(`${what}: ${value}`);
  const visible = () => [...document.querySelectorAll(".finding")].filter((it) => it.checkVisibility()).length;
  const set = (selector, value) => {
    document.querySelector(selector).value = value;
    document.querySelector(selector).dispatchEvent(new Event("input", { bubbles: true }));
    note(value || "all", visible());
  };
  note("from the address", visible());
  set("[name=class]", "");
  set("[name=target]", "spirv-opt");
  set("[name=newness]", "known");
  set("[name=newness]", "new");
  set("[name=target]", "");
  set("[type=search]", "ONERROR");
  note("address", location.hash);
  note("pictures", [...document.images].map((it) => it.naturalWidth));
  note("requests", performance.getEntriesByType("resource").length);
  note("title", document.title);
  document.documentElement.textContent = seen.join("\n");
})</script>"#;

#[test]
#[ignore = "needs chromium"]
fn findings_are_filtered_pictures_load_and_a_compilers_words_stay_words() {
    let place = Place::new();
    ["preset", "wrong-result", "lavapipe"].iter().for_each(|sort| place.thaw(sort));
    let printed = "</pre><img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>";
    fs::write(place.path("preset/findings/crash-spirv-opt-1d735d5ecb/output.txt"), printed).unwrap();
    place.exits("spirv-fuzz merge preset wrong-result lavapipe -o all", 0);
    fs::write(place.path("read.html"), place.text("all/index.html") + READER).unwrap();
    let flags = "--headless --no-sandbox --disable-gpu --user-data-dir=profile --host-resolver-rules='MAP * ~NOTFOUND'";
    let seen = place.exits(&format!("chromium {flags} --dump-dom \"file://$PWD/read.html#class=crash\""), 0);
    let expected = "from the address: 2\nall: 5\nspirv-opt: 3\nknown: 0\nnew: 3\nall: 5\nONERROR: 1\n\
        address: #newness=new&amp;search=ONERROR\npictures: 32,32,32\nrequests: 0\ntitle: spirv-fuzz campaign<";
    assert!(seen.contains(expected), "{seen}");
}
