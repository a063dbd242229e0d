//! What a mail says, and to whom.

use lettre::Message;
use lettre::message::header::{ContentTransferEncoding, HeaderName, HeaderValue};
use lettre::message::{Attachment, Body, Mailbox, Mailboxes, MessageBuilder, MultiPart, SinglePart};
use samovar_plugin_api::Host;
use samovar_plugin_api::prelude::*;

use super::attachments::Attached;
use crate::given::filled;

pub const HARMLESS_ENCODING: (&str, &str) = ("encoding", "the message is sent as UTF-8, and says so");

/// `T` is an option, or its text.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Letter<T> {
    /// The sender's address.
    pub sender: T,
    /// The name that is shown with it.
    pub sender_name: Option<T>,
    /// The recipients, with commas, semicolons or spaces between them.
    pub to: T,
    /// Those who get a copy.
    pub cc: Option<T>,
    /// Those who get a copy unseen.
    pub bcc: Option<T>,
    /// Where answers go.
    pub reply_to: Option<T>,
    /// The subject.
    pub subject: Option<T>,
    /// The message.
    #[schemars(extend("format" = "text"))]
    pub body: Option<T>,
    /// The name of a person to contact, for the end of the message.
    pub contact: Option<T>,
    /// That person's telephone number.
    pub phone: Option<T>,
    #[serde(flatten)]
    pub style: Style,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Style {
    /// The message is HTML.
    pub html: bool,
    /// Add the date and the time to the message.
    pub add_date: bool,
    /// Further headers, such as `Importance`.
    pub headers: Vec<Header>,
    /// Pictures that an HTML message shows as `cid:ID`.
    pub images: Vec<Image>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    /// Its name.
    name: String,
    /// Its value.
    value: Template,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Image {
    /// The picture's file.
    #[schemars(extend("format" = "path"))]
    path: Template,
    /// What the message calls it.
    id: Template,
}

impl Style {
    fn from_kettle(element: &Element) -> Result<Self> {
        let priority = element.choice("priority", &[("high", "1"), ("normal", "2"), ("low", "3")])?;
        let headers = [
            ("X-Priority", priority),
            ("Importance", element.text("importance")),
            ("Sensitivity", element.text("sensitivity")),
        ];
        let is_used = element.flag("use_Priority");
        let header = |(name, value): (&str, Option<&str>)| Some(Header { name: name.into(), value: value?.into() });
        let image =
            |image: &Element| Ok(Image { path: image.required("image_name")?, id: image.required("content_id")? });
        Ok(Self {
            html: element.flag("use_HTML"),
            add_date: element.flag("include_date"),
            headers: headers.into_iter().filter(|_| is_used).filter_map(header).collect(),
            images: element.each("embeddedimages/embeddedimage", image)?,
        })
    }
}

impl<T> Letter<T> {
    /// `read` gives what a tag says.
    pub fn from_kettle(element: &Element, read: impl Fn(&str) -> Option<T>) -> Result<Self> {
        let required = |tag| read(tag).ok_or_else(|| Error::new(format!("the setting <{tag}> is empty")));
        let is_bare = element.flag("only_comment");
        Ok(Self {
            sender: required("replyto")?,
            sender_name: read("replytoname"),
            to: required("destination")?,
            cc: read("destinationCc"),
            bcc: read("destinationBCc"),
            reply_to: read("replyToAddresses"),
            subject: read("subject"),
            body: read("comment"),
            contact: read("contact_person").filter(|_| !is_bare),
            phone: read("contact_phone").filter(|_| !is_bare),
            style: Style::from_kettle(element)?,
        })
    }

    pub fn map<U>(&self, mut map: impl FnMut(&T) -> Result<U>) -> Result<Letter<U>> {
        let (sender, to) = (map(&self.sender)?, map(&self.to)?);
        let mut optional = |option: &Option<T>| option.as_ref().map(&mut map).transpose();
        Ok(Letter {
            sender,
            sender_name: optional(&self.sender_name)?,
            to,
            cc: optional(&self.cc)?,
            bcc: optional(&self.bcc)?,
            reply_to: optional(&self.reply_to)?,
            subject: optional(&self.subject)?,
            body: optional(&self.body)?,
            contact: optional(&self.contact)?,
            phone: optional(&self.phone)?,
            style: self.style.clone(),
        })
    }
}

impl Letter<String> {
    /// `notes` are lines of plain text that follow the body.
    pub fn message(&self, host: &dyn Host, notes: Vec<String>, files: Vec<Attached>) -> Result<Message> {
        let text = self.text(notes);
        let text = if self.style.html { SinglePart::html(text) } else { SinglePart::plain(text) };
        // Any other encoding would change the line ends of a text file.
        let exact = |bytes| Body::new_with_encoding(bytes, ContentTransferEncoding::Base64).expect("base64 takes all");
        let mut parts = if self.style.images.is_empty() {
            MultiPart::mixed().singlepart(text)
        } else {
            let mut related = MultiPart::related().singlepart(text);
            for Image { path, id } in &self.style.images {
                for image in Attached::read_all(host, &[host.path(&filled(host, path)?)?])? {
                    let (inline, kind) = (Attachment::new_inline(filled(host, id)?), image.content_type());
                    related = related.singlepart(inline.body(exact(image.content), kind));
                }
            }
            MultiPart::mixed().multipart(related)
        };
        for file in files {
            let kind = file.content_type();
            parts = parts.singlepart(Attachment::new(one_line(&file.name)).body(exact(file.content), kind));
        }
        self.heading(host)?.multipart(parts).map_err(|cause| Error::new(format!("cannot write the mail: {cause}")))
    }

    fn heading(&self, host: &dyn Host) -> Result<MessageBuilder> {
        let mut sender = mailbox("sender", self.sender.trim())?;
        sender.name = self.sender_name.as_deref().filter(|name| !name.is_empty()).map(one_line).or(sender.name);
        let mut builder = Message::builder().message_id(None).from(sender);
        builder = builder.subject(one_line(self.subject.as_deref().unwrap_or_default()));
        type Add = fn(MessageBuilder, Mailbox) -> MessageBuilder;
        let lists: [(_, _, Add); 4] = [
            ("to", Some(&self.to), MessageBuilder::to),
            ("cc", self.cc.as_ref(), MessageBuilder::cc),
            ("bcc", self.bcc.as_ref(), MessageBuilder::bcc),
            ("reply-to", self.reply_to.as_ref(), MessageBuilder::reply_to),
        ];
        for (key, text, add) in lists {
            builder = mailboxes(key, text.map_or("", String::as_str))?.into_iter().fold(builder, add);
        }
        for Header { name, value } in &self.style.headers {
            let invalid = |_| Error::new("no header can have this name").with_value(name).with_key("headers");
            let name = HeaderName::new_from_ascii(name.clone()).map_err(invalid)?;
            builder = builder.raw_header(HeaderValue::new(name, one_line(&filled(host, value)?)));
        }
        Ok(builder)
    }

    fn text(&self, mut notes: Vec<String>) -> String {
        if self.style.add_date {
            notes.push(format!("Message date: {}", jiff::ZonedDateTime::now().strftime("%Y/%m/%d %H:%M:%S%.3f")));
        }
        let contacts = [("Person to contact", &self.contact), ("Telephone", &self.phone)].into_iter();
        notes.extend(
            contacts
                .filter_map(|(label, text)| Some(format!("{label}: {}", text.as_ref().filter(|it| !it.is_empty())?))),
        );
        let (mut notes, mut gap) = (notes.join("\n"), "\n\n");
        if self.style.html {
            notes = notes.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\n', "<br>\n");
            gap = "<br><br>\n";
        }
        let parts = [self.body.as_deref().unwrap_or_default(), &notes];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(gap)
    }
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn mailbox(key: &str, text: &str) -> Result<Mailbox> {
    text.parse().map_err(|_| Error::new(format!("`{key}` holds no valid mail address")).with_value(text).with_key(key))
}

/// A list with names, such as `Ann <ann@example.com>`, has commas between its items.
fn mailboxes(key: &str, text: &str) -> Result<Vec<Mailbox>> {
    match text.trim().parse::<Mailboxes>() {
        Ok(list) if text.contains('<') => Ok(list.into_iter().collect()),
        _ => text.split([',', ';', ' ']).filter(|it| !it.is_empty()).map(|it| mailbox(key, it)).collect(),
    }
}
