//! What the healer knows of interface words, most of them English. A word that is not here can only match itself, so a gap in
//! these lists costs a heal, never a wrong click.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sense {
    /// Adding or dropping it changes no meaning.
    Filler,
    Negation,
    /// Widens, narrows or redirects an action: "all", "draft", "permanently".
    Scope,
    Verb,
    /// A verb that spends or decides.
    Commits,
    /// A verb that takes something away.
    Destroys,
    /// The state of a record, which changes while the record stays the same.
    Status,
    /// Something that pages count: "3 messages".
    Counted,
    Other,
}

impl Sense {
    pub fn is_verb(self) -> bool {
        self == Self::Verb || self.is_grave()
    }

    pub fn is_grave(self) -> bool {
        matches!(self, Self::Commits | Self::Destroys)
    }
}

/// Words joined by `|` mean the same. `_` joins the words of a phrase.
const WORDS: &[(Sense, &str)] = &[
    (
        Sense::Filler,
        "a an the this that these my your our us me it its s to of for and now here please changes is are do you sure \
         want really would like button link icon required optional",
    ),
    (Sense::Negation, "not|don_t|dont|never|no|without|non|nicht|kein|keine|pas|sans|sin|não|不"),
    (
        Sense::Scope,
        "all|every|everything everyone selected only other others another as draft template later permanently|forever \
         force anyway instead except again always test live production public private bulk",
    ),
    (
        Sense::Verb,
        "save|update|apply|speichern|enregistrer|guardar add|create|hinzufügen|ajouter|añadir \
         edit|change|modify|bearbeiten|modifier|editar view|show|see|open|details hide \
         close|dismiss|schließen|fermer|cerrar cancel|abbrechen|annuler|cancelar \
         next|continue|proceed|weiter|suivant|continuer|siguiente|continuar back|previous|prev|go_back|zurück|retour|volver \
         search|find|suchen|rechercher|buscar sign_in|log_in|login|signin|log_on|anmelden|se_connecter|iniciar_sesión \
         sign_out|log_out|logout|signout|log_off|abmelden|se_déconnecter|cerrar_sesión \
         sign_up|signup|register|create_account|create_an_account \
         download upload import export print copy duplicate|clone move rename share preview filter sort \
         refresh|reload retry|try_again undo redo start|begin stop pause resume play enable|turn_on|activate \
         expand collapse select|choose attach detach follow subscribe join leave lock pin mute reply forward \
         restore skip finish|done keep invite assign connect install run schedule verify increase decrease \
         check_out|checkout check_in|checkin ok|okay|got_it",
    ),
    (
        Sense::Commits,
        "pay|bezahlen|payer|pagar buy|purchase sell transfer withdraw deposit refund charge donate \
         send|submit|senden|absenden|envoyer|enviar publish deploy merge approve reject|decline|deny accept|agree|allow \
         confirm|yes|bestätigen|confirmer|confirmar grant promote demote upgrade downgrade",
    ),
    (
        Sense::Destroys,
        "delete|remove|löschen|supprimer|eliminar erase destroy purge wipe discard trash archive clear reset revoke \
         terminate ban block suspend disable|turn_off|deactivate overwrite replace restart",
    ),
    (
        Sense::Status,
        "active inactive pending queued running waiting idle online offline away busy ready failed passed succeeded \
         success error warning complete completed closed opened resolved paid unpaid overdue due shipped delivered \
         processing packed approved rejected cancelled canceled enabled disabled published archived expired sent \
         received read unread new available unavailable stock low high medium progress review stopped paused healthy \
         degraded synced syncing scheduled invited suspended locked true false updated edited created modified seen \
         today yesterday admin editor viewer member owner",
    ),
    (Sense::Counted, "item result message notification comment follower alert inbox cart|basket|bag left remaining"),
    (Sense::Other, "email|e_mail|email_address|e_mail_address username|user_name phone|telephone|phone_number"),
    (Sense::Other, "settings|preferences zip|postcode|zip_code|postal_code surname|last_name|family_name"),
];

/// Within a group, one word in place of another names a different thing.
const RIVALS: &[&str] = &[
    "on off",
    "in out",
    "up down",
    "left right",
    "from until",
    "min minimum max maximum",
    "first middle last",
    "old current new repeat",
    "billing shipping delivery",
    "home work mobile",
    "sender recipient",
    "source destination",
    "departure arrival return",
    "primary secondary",
    "ascending descending",
    "more less fewer",
    "daily weekly monthly yearly annual",
    "men women",
    "development staging production",
    "email phone password",
];

/// Each spelling, with the first of its synonyms and their sense.
static ENTRIES: LazyLock<HashMap<&str, (&str, Sense)>> = LazyLock::new(|| {
    let groups = WORDS.iter().flat_map(|&(sense, list)| list.split_whitespace().map(move |group| (group, sense)));
    groups
        .flat_map(|(group, sense)| {
            let head = group.split('|').next().unwrap_or(group);
            group.split('|').map(move |spelling| (spelling, (head, sense)))
        })
        .collect()
});

pub(crate) const LONGEST_PHRASE: usize = 3;

pub(crate) fn starts_phrase(token: &str) -> bool {
    static STARTS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| ENTRIES.keys().filter_map(|spelling| Some(spelling.split_once('_')?.0)).collect());
    STARTS.contains(token)
}

pub(crate) fn look_up(spelling: &str) -> Option<(&'static str, Sense)> {
    ENTRIES.get(spelling).copied()
}

/// Whether `a` and `b` exclude each other: "publish" and "unpublish", "billing" and "shipping".
pub(crate) fn opposed(a: &str, b: &str) -> bool {
    let negates = |long: &str, short: &str| {
        short.len() > 2
            && long.strip_suffix(short).is_some_and(|prefix| ["un", "de", "dis", "in", "non"].contains(&prefix))
    };
    let rivals = |group: &&str| [a, b].iter().all(|word| group.split(' ').any(|rival| rival == *word));
    negates(a, b) || negates(b, a) || RIVALS.iter().any(rivals)
}
