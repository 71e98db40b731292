//! Faults that anyone who watched a few testers would notice.

use crate::{
    Design, Game, Truth,
    design::{DOOR_ROOM, Level, Thing},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blunder {
    /// About two jumps in three fall short.
    DeadlyGap,
    /// About one try in ten wins.
    Wall,
    /// It kills about half of those who spawn.
    Ambush,
    /// Over half a minute of walking, to hazards that take a few tries.
    LongWalk,
    /// Three in four do not see at once how it opens.
    Door,
}

/// The level with the door, and the piece that it stands before.
const DOOR: (usize, usize) = (5, 5);

impl Blunder {
    pub const ALL: [Self; 5] = [Self::DeadlyGap, Self::Wall, Self::Ambush, Self::LongWalk, Self::Door];

    pub fn truth(self) -> Truth {
        let on = |kind, level: usize| Truth { kind, levels: level..level + 1, subject: None, x: None };
        match self {
            Self::DeadlyGap => on("death_hotspot", 2),
            Self::Wall => on("too_hard", 6),
            Self::Ambush => on("spawn_kill", 4),
            Self::LongWalk => on("long_replay", 3),
            Self::Door => on("lost_players", DOOR.0),
        }
    }

    fn change(self, design: &mut Design) {
        let level = &mut design.levels[self.truth().levels.start];
        match self {
            Self::DeadlyGap => level.pieces[5].thing = Thing::Gap { width: 5.3 },
            Self::Wall => {
                *level = Level::lay_out(level.name, "G/bSk/Ga\\T", 0.85);
                level.enemy_hp = 310.0;
            }
            Self::Ambush => level.boulder_warning = Some(0.43),
            Self::LongWalk => {
                *level = Level::lay_out(level.name, "G/bSG\\aGT", 0.8);
                make_room(level, 0, 220.0);
            }
            Self::Door => {
                level.door = Some(level.pieces[DOOR.1 - 1].x + DOOR_ROOM + 2.0);
                make_room(level, DOOR.1, DOOR_ROOM + 4.0);
            }
        }
    }
}

fn make_room(level: &mut Level, before: usize, room: f32) {
    level.pieces[before..].iter_mut().for_each(|piece| piece.x += room);
    level.length += room;
}

impl Game {
    /// Its players also leave notes, as testers do.
    pub fn with_blunders(mut self, blunders: &[Blunder]) -> Self {
        for (_, _, design) in &mut self.builds {
            design.has_notes = true;
            blunders.iter().for_each(|blunder| blunder.change(design));
        }
        self
    }
}
