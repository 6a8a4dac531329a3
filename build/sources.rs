//! The files of `kernels/`, and how they include each other.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

pub struct Sources(BTreeMap<String, File>);

pub struct File {
    /// From `kernels/`, as an `#include` names it.
    pub path: String,
    text: String,
    /// The text without its comments.
    pub code: String,
}

impl File {
    pub fn folder(&self) -> &str {
        self.path.split_once('/').map_or("", |(folder, _)| folder)
    }

    /// The path without its extension. A header and a program may share it.
    pub fn name(&self) -> &str {
        self.path.rsplit_once('.').map_or(&self.path, |(name, _)| name)
    }
}

impl Sources {
    pub fn read(root: &Path) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        let mut folders = vec![String::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(root.join(&folder))? {
                let entry = entry?;
                let path = format!("{folder}{}", entry.file_name().to_string_lossy());
                if entry.path().is_dir() {
                    folders.push(path + "/");
                } else if path.ends_with(".h") || path.ends_with(".hip") {
                    let text = fs::read_to_string(entry.path())?;
                    let code: Vec<&str> = text.lines().filter_map(before_comment).collect();
                    files.insert(path.clone(), File { path, code: code.join("\n"), text });
                }
            }
        }
        Ok(Self(files))
    }

    /// Each `.hip` file is one program.
    pub fn programs(&self) -> impl Iterator<Item = &File> {
        self.0.values().filter(|file| file.path.ends_with(".hip"))
    }

    /// The text of `file` with each header pasted in once, since run-time compilers see no files.
    /// Also the files that it is made of.
    pub fn expand<'a>(&'a self, file: &'a File) -> (String, Vec<&'a File>) {
        let mut pasted = Vec::new();
        (self.paste(file, &mut pasted), pasted)
    }

    fn paste<'a>(&'a self, file: &'a File, pasted: &mut Vec<&'a File>) -> String {
        pasted.push(file);
        let mut text = format!("#line 1 \"{}\"\n", file.path);
        for (index, line) in file.text.lines().enumerate() {
            if let Some(path) = line.strip_prefix("#include \"") {
                let path = path.trim_end_matches('"');
                let Some(header) = self.0.get(path) else {
                    panic!("{} includes {path}, which is not there", file.path)
                };
                if !pasted.iter().any(|earlier| earlier.path == path) {
                    text += &self.paste(header, pasted);
                }
                text += &format!("#line {} \"{}\"", index + 2, file.path);
            } else if line != "#pragma once" {
                text += line;
            }
            text.push('\n');
        }
        text
    }
}

fn before_comment(line: &str) -> Option<&str> {
    line.split("//").next()
}
