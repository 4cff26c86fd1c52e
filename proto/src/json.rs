//! Protobuf's canonical JSON, also for `#[serde(with = "evertest_proto::json")]`.

use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, DeserializeOptions, DynamicMessage, MessageDescriptor, SerializeOptions};
use serde::{Deserializer, Serializer, de};

/// Fields keep the names that they have in the `.proto` files.
pub fn serialize<M: prost::Name, S: Serializer>(message: &M, serializer: S) -> Result<S::Ok, S::Error> {
    DynamicMessage::decode(descriptor::<M>(), message.encode_to_vec().as_slice())
        .expect("a message decodes as itself")
        .serialize_with_options(serializer, &SerializeOptions::new().use_proto_field_name(true))
}

/// Fields that a newer version has added are passed over.
pub fn deserialize<'de, M: prost::Name + Default, D: Deserializer<'de>>(deserializer: D) -> Result<M, D::Error> {
    let options = DeserializeOptions::new().deny_unknown_fields(false);
    let message = DynamicMessage::deserialize_with_options(descriptor::<M>(), deserializer, &options)?;
    message.transcode_to().map_err(de::Error::custom)
}

pub(crate) fn descriptor<M: prost::Name>() -> MessageDescriptor {
    static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
        DescriptorPool::decode(&include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"))[..])
            .expect("the build script wrote valid descriptors")
    });
    POOL.get_message_by_name(&M::full_name()).expect("every message has a descriptor")
}
