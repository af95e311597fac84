import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.safety.seals import HANDSHAKE, MAX_AGE, Handshake, Inbox, Seals, without_seal

ARM, GO = b"\0\1\0\0arm!", b"\0\1\0\0go!!"


class World:
    now = 1000.0


class Computer:
    def __init__(self, world, key=b"fleet", uptime=0.0, rate=1.0):
        self.world, self.heard = world, []
        self.seals = Seals(key, lambda: world.now * rate + uptime)
        self.inbox = Inbox("/orders", self.heard.append)
        world.now += 0.01

    def say(self, data):
        self.world.now += 0.01
        return self.seals.seal("/orders", data)

    def hear(self, data):
        return self.seals.receive(self.inbox, data)

    def speak(self):
        if handshake := self.seals.handshake():
            return self.seals.seal(HANDSHAKE, b"\0\1\0\0" + handshake.model_dump_json().encode())

    def listen(self, data):
        if data and (letter := self.seals.open(HANDSHAKE, data)):
            self.seals.hear_handshake(letter, Handshake.read(letter.data[4:].rstrip(b"\0")))
        return data


def meet(receiver, sender):
    """Returns what was said, as a recording would have it."""
    return [sender.listen(receiver.speak()), receiver.listen(sender.speak())]


@pytest.fixture
def pair():
    world = World()
    return Computer(world, uptime=5e6), Computer(world)


def test_a_message_waits_for_its_sender_s_answer_and_then_counts_once(pair):
    guard, laptop = pair
    first = laptop.say(ARM)
    assert guard.hear(first) and guard.heard == []
    meet(guard, laptop)
    second = laptop.say(GO)
    for message in first, second, second, first:
        guard.hear(message)
    assert guard.heard == [ARM, GO]
    assert without_seal(first) == without_seal(ARM) == ARM


@pytest.mark.parametrize("sender_lives", [False, True])
def test_a_recording_means_nothing_to_a_new_process(pair, sender_lives):
    guard, laptop = pair
    guard.hear(order := laptop.say(ARM))
    recording = meet(guard, laptop)
    reborn = Computer(guard.world, uptime=5e6)
    reborn.hear(order)
    for handshake in recording:
        reborn.listen(handshake)
    if sender_lives:
        meet(reborn, laptop)
    assert (guard.heard, reborn.heard) == ([ARM], [])


def test_a_message_that_was_held_back_is_too_old_even_with_a_held_back_answer(pair):
    guard, laptop = pair
    guard.hear(laptop.say(GO))
    laptop.listen(guard.speak())
    answer, order = laptop.speak(), laptop.say(ARM)
    guard.world.now += MAX_AGE
    guard.listen(answer)
    guard.hear(order)
    meet(guard, laptop)
    guard.hear(laptop.say(GO))
    assert guard.heard == [GO]


@pytest.mark.parametrize("rate", [0.9995, 1.0005])
def test_nothing_is_lost_in_a_day_of_drifting_clocks_and_lost_handshakes(rate):
    world = World()
    guard, laptop = Computer(world), Computer(world, rate=rate)
    guard.hear(laptop.say(GO))
    meet(guard, laptop)
    for minute in range(1440):
        world.now += 60
        guard.hear(laptop.say(GO))
        meet(guard, laptop) if minute % 3 else guard.speak()
    assert len(guard.heard) == 1441


def test_a_sender_that_is_gone_is_asked_ever_more_rarely(pair):
    guard, laptop = pair
    guard.hear(laptop.say(GO))
    questions = 0
    for _ in range(36_000):
        guard.world.now += 0.1
        questions += bool(guard.speak())
    assert 10 < questions < 40


@given(st.integers(0, 43), st.integers(1, 255), st.binary(max_size=80))
def test_no_other_key_topic_or_bytes_pass(at, flip, noise):
    world = World()
    guard, laptop, stranger = Computer(world), Computer(world), Computer(world, b"other")
    changed = bytearray(laptop.say(ARM))
    changed[at] ^= flip
    assert guard.hear(bytes(changed)) == (at in (2, 3) or at >= 40)  # which carry no meaning
    for message in noise, ARM, stranger.say(ARM), laptop.seals.seal("/other", ARM):
        assert not guard.hear(message)
